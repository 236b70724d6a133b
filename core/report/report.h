/* Reads a log, a result file or an archive of them, choosing the reader by content. */
#pragma once

#include <stdio.h>

#include "core/signature/scanner.h"
#include "core/signature/unexplained.h"

enum test_outcome {
    TEST_PASSED,
    TEST_FAILED,
    TEST_SKIPPED,
    TEST_FLAKY, /* failed, then passed on a retry: counted as passed, though its failures are listed */
};

struct test_result {
    char *name;
    enum test_outcome outcome;
};

struct report {
    char digest[33]; /* identifies the bytes that were read */
    GArray *results; /* struct test_result */
    int64_t tests, failed, skipped;
    unsigned sources;    /* enum failure_source: the kinds of file that it holds */
    GPtrArray *failures; /* struct failure */
    char *no_test_ran;   /* as in struct scan_result */
    char *ending; /* the last lines of a plain log that is in no archive, with any secrets in them; or NULL */
    char *warning;          /* why failures may be missing, or NULL */
    GPtrArray *unexplained; /* struct unexplained; complete only if the context asked for an audit */
};

/* Reads input, which need not be seekable, to its end. Errors name the cause but not the file. */
int report_read(struct report *out, FILE *input, const struct rules *rules,
                const struct scan_context *context, struct error *err);
void report_clear(struct report *report);
