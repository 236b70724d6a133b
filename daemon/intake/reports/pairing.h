/* Which of the failures in one job's files are the same. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* A stored failure that may have a partner in another file. Owns its strings. */
struct pair_candidate {
    int64_t id, report_id, signature_id, test_id;
    char *test, *plain_test; /* NULL if it names no test */
    unsigned sources;        /* enum failure_source */
    char *kind;
    bool weak;
    bool is_new; /* of the report that is being stored */
    bool merged; /* into a more exact candidate */
};

enum pair_kind {
    PAIR_SAME_FAILURE,
    PAIR_SAME_RUN, /* one run of a test failed in two ways, as when the runtime asserts and the harness then throws */
};

struct pair {
    enum pair_kind kind;
    struct pair_candidate *exact, *loose;
};

/* candidates holds struct pair_candidate, whose sources and merged it updates. Returns struct pair, in the order in which to
 * join them. At least one candidate of each pair is new. */
GArray *pairing_find(GArray *candidates);
