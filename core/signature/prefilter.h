/* Picks out the lines of a stream that hold a trigger, and keeps enough text around each to read it in
 * context. What it reports does not depend on how the stream was cut into pieces. */
#pragma once

#include "core/signature/ruleset.h"

/* A longer line is read as several. */
enum {
    PREFILTER_MAX_LINE_BYTES = 32 << 10,
    PREFILTER_BEHIND_BYTES = 64 << 10,
    PREFILTER_AHEAD_BYTES = 128 << 10
};

/* A part of the stream, valid during a callback. */
struct text_span {
    const char *text;
    size_t size;
    int64_t offset; /* of text in the stream */
};

struct hit {
    struct text_span around;
    size_t start, end;   /* of the line in around, without its line feed */
    int64_t number;      /* of the line, from 1; 0 unless lines are counted */
    const GArray *rules; /* unsigned, ascending: the rules whose triggers it holds */
};

struct prefilter_reader {
    void (*head)(void *data, const struct text_span *head); /* once, before any hit; or NULL */
    void (*hit)(void *data, const struct hit *hit);
    const bool *spent; /* by rule: its triggers no longer matter; or NULL */
    void *data;
};

struct prefilter;

struct prefilter *prefilter_new(struct triggers *triggers, struct prefilter_reader reader, bool count_lines);
void prefilter_feed(struct prefilter *prefilter, const char *text, size_t size);
void prefilter_finish(struct prefilter *prefilter);
/* After that: the end of the stream, around an empty last line. Valid until the prefilter is freed. */
struct hit prefilter_tail(struct prefilter *prefilter);
void prefilter_free(struct prefilter *prefilter);
