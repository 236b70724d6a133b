/* Each takes text as a log has it, and leaves what stays the same from run to run and from machine to
 * machine. Free the results with g_free(). */
#pragma once

#include "core/signature/ruleset.h"

/* Single spaces, and none at the ends. */
char *normalise_spaces(const char *text);
/* The last part of a Unix or Windows path. */
char *normalise_file(const char *path);
/* coreclr for /usr/lib/libcoreclr.so.8 and for CORECLR.DLL. */
char *normalise_module(const char *path);
/* A qualified name, demangled, without return type, template arguments, parameters or compiler's suffixes. */
char *normalise_symbol(const char *symbol);
/* The last part of that, which is all that some compilers print. */
char *normalise_function(const char *symbol);
/* SIGSEGV for 11, 139, SEGV, "Segmentation fault" and Windows' 0xC0000005. */
char *normalise_signal(const char *spelling);
/* Numbers, addresses, paths and the like become "#". */
char *normalise_message(struct match *match, const struct rules *rules, const char *message);
/* Source text, masked like a message, and the same however it is wrapped. */
char *normalise_statement(struct match *match, const struct rules *rules, const char *statement);
/* The words with which a message begins, before any value. */
char *normalise_gist(struct match *match, const struct rules *rules, const char *message);

/* The last two parts of a test's name, without arguments, on which its runners and their reports agree. */
struct test_name {
    char *suite, *leaf; /* suite may be NULL; both are if there is no name */
};

struct test_name normalise_test(struct match *match, const struct rules *rules, const char *name);
void test_name_clear(struct test_name *name);
bool test_name_same(const struct test_name *a, const struct test_name *b);
