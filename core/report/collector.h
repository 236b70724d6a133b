/* Gathers what the readers find into one report, within its limits. */
#pragma once

#include "core/report/report.h"

struct collector {
    const struct rules *rules;
    struct scan_context context; /* for the file being read */
    enum failure_source source;  /* likewise */
    struct report report;
    GTree *seen; /* the failures, by test and signature */
    int64_t held_bytes;
    int64_t scans;
    bool has_result_file;
    /* The first thing that went wrong. Readers need not check: nothing is added after it, and it ends the
     * reading with the chunk. */
    struct error error;
};

void collector_init(struct collector *collector, const struct rules *rules,
                    const struct scan_context *context);
/* Accounts for memory that a reader takes or, if negative, gives back. */
void collector_hold(struct collector *collector, int64_t bytes);
/* Lists a result without counting it. name may be empty. */
void collector_list(struct collector *collector, const char *name, enum test_outcome outcome);
void collector_count(struct collector *collector, const char *name, enum test_outcome outcome);
/* Scans what a test (or, with NULL, a suite) printed. Returns whether that shows a failure. */
bool collector_scan(struct collector *collector, const char *test, const char *text, bool known_failed);
/* Finishes scanner, whose failures are those of test unless it is NULL. Returns whether there were any. */
bool collector_take(struct collector *collector, struct scanner *scanner, const char *test);
/* context is that of the whole report. */
int collector_finish(struct report *out, struct collector *collector, const struct scan_context *context,
                     struct error *err);
void collector_clear(struct collector *collector);
