/* A place that is a call into the system: syscall:NAME[:OBJECT][@THREAD]. */
#pragma once

#include <stdbool.h>

enum { CALL_WORD_BYTES = 48 };

/* As a pattern, it matches anything in a member that is empty, and a program matches all of its threads. */
struct call_place {
    char name[CALL_WORD_BYTES];
    char object[CALL_WORD_BYTES]; /* "socket", "pipe", "event" or the last part of a path */
    char thread[CALL_WORD_BYTES]; /* the name that it was given, or PROGRAM/N for the n-th of its process */
};

/* False if text is another kind of place. */
bool call_place_parse(struct call_place *out, const char *text);
/* Free with g_free(). */
char *call_place_format(const struct call_place *place);
bool call_place_matches(const struct call_place *pattern, const struct call_place *call, const char *program);
/* Copies text, with _ for each character that a place cannot hold. */
void call_place_set_word(char word[CALL_WORD_BYTES], const char *text);
