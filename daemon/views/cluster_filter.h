/* Turns what people filter clusters by into sets of signatures, for has_id(). */
#pragma once

#include "daemon/common/store/db.h"

/* Borrows everything. NULL or 0 lets every cluster through. */
struct cluster_filter {
    const char *project, *arch, *branch;
    const char *states; /* with commas between them */
    const char *test;   /* words in its name */
    const char *words;
    int64_t since; /* last seen no earlier */
};

enum filter_set { SET_ARCH, SET_BRANCH, SET_TEST, SET_WORDS, SET_STATES, SET_OTHER_STATES, SET_COUNT };

/* A cluster passes if it has a signature in each set that is not NULL, but none in SET_OTHER_STATES. Free each with
 * g_bytes_unref(). */
int cluster_filter_sets(GBytes *sets[SET_COUNT], struct db *db, const struct cluster_filter *filter,
                        struct error *err);
