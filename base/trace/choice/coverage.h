/* Which places of an image a test reaches. Probes find out: breakpoints that hold nothing, and go once they have
 * counted a few arrivals. In a large image, a function has one probe until it is known to run, and each run probes only
 * some of the lines. */
#pragma once

#include <jansson.h>

#include "base/trace/code/image.h"

enum { MANY_ARRIVALS = 16, COUNTED_THREADS = 32 };

struct reach {
    uint8_t arrivals; /* the most in one run; MANY_ARRIVALS if they were not all counted */
    uint8_t counted;  /* in this run */
    uint8_t nearness; /* to the hints; 0 for none */
    uint8_t thread;   /* that came first, by its number in its process */
    bool has_company; /* it was reached while the test had other threads */
};

struct coverage {
    struct image *image;
    char *name; /* of its file */
    bool is_own;
    int last_run; /* that loaded it */
    struct reach *places;
    GArray *reached; /* of the numbers of places */

    /* The rest is private. */
    bool *is_entered, *is_library_file;
    unsigned found_by[COUNTED_THREADS]; /* how many places each thread was the first at */
    json_t *near;
    bool is_large;
    unsigned next_site, steps_left, idle_runs, reached_before;
};

struct coverage *coverage_new(struct image *image, const char *name, bool is_own);
void coverage_free(struct coverage *coverage);
/* Takes note of a job's hints, which may be NULL. */
void coverage_set_near(struct coverage *coverage, json_t *near);
/* Whether a place is the test's own, or near a hint. The others are a library's. */
bool coverage_is_favoured(const struct coverage *coverage, uint32_t place);
/* Once in a run: appends the offsets to probe. */
void coverage_choose_probes(GArray *offsets, struct coverage *coverage, bool with_libraries);
/* Counts an arrival at a probe. Returns whether the probe stays. */
bool coverage_count(struct coverage *coverage, uint32_t offset, int thread, bool has_company);
/* The weight of a place that has been reached, up to 1. A thread with much code of its own must not crowd out one
 * with little, since a race needs both. */
double coverage_share(const struct coverage *coverage, uint32_t place);
