/* Filters and ranks clusters. */
#pragma once

#include "daemon/views/place.h"

/* Borrows everything. NULL or 0 lets every cluster through. */
struct cluster_filter {
    const char *project;
    struct place place; /* only the failures there count towards a rank */
    const char *states; /* with commas between them */
    const char *test;   /* words in its name */
    const char *words;
};

/* Each is a field of a summary. The default is first, and NULL last. */
extern const char *const cluster_sorts[];

struct cluster_order {
    const char *sort; /* or NULL */
    int64_t after_rank;
    const char *after_id;
};

/* [{id, rank, total}], highest rank first. total counts all that pass the filter; in the order of ids,
 * those that did at the first page. */
int cluster_list(json_t **out, struct db *db, const struct cluster_filter *filter,
                 const struct cluster_order *order, int64_t limit, struct error *err);
