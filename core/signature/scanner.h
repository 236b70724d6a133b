/* Finds the failures in plain text, fed in pieces of any size, in bounded memory. */
#pragma once

#include "core/signature/failure.h"
#include "core/signature/rules.h"

/* What the caller knows about the text. Borrowed until scanner_finish(). */
struct scan_context {
    const char *test;  /* the test whose output this is, or NULL */
    const char *job;   /* tells apart failures that have nothing else to go by; or NULL */
    bool known_failed; /* then there is a failure even if no rule matches, unless no test ran */
    int exit_code, signal;
    bool timed_out;
    bool count_lines; /* fill first_line and last_line, which costs time */
    bool audit;       /* list what the failures do not account for, which costs more */
};

struct scan_result {
    GPtrArray *failures; /* struct failure, owned; at most one for each test and signature */
    /* Why the run says nothing about its test (none matched, all were skipped, a cached result was replayed),
     * or NULL. Free with g_free(). */
    char *no_test_ran;
    const char
        *flooded; /* a rule that matched so often that failures may be missing, or NULL; the rules lend it */
    bool partly_read;       /* the text is so long that a failure which no rule knows may have been missed */
    GPtrArray *unexplained; /* struct unexplained, owned; NULL unless the context asks for an audit */
};

struct scanner;

struct scanner *scanner_new(const struct rules *rules, const struct scan_context *context);
/* The text is UTF-8, though not always valid. */
void scanner_feed(struct scanner *scanner, const char *text, size_t size);
/* Tells of a failure at this point, whose text the caller has kept to itself. */
void scanner_note_failure(struct scanner *scanner);
void scanner_finish(struct scan_result *out, struct scanner *scanner);
void scanner_free(struct scanner *scanner);
