/* Ranks clusters. */
#pragma once

#include "daemon/views/cluster_filter.h"

/* Each is a field of a summary. The default is first, and NULL last. */
extern const char *const cluster_sorts[];

struct cluster_page {
    const char *sort;   /* or NULL */
    const char *cursor; /* the `next` of the page before, or NULL */
    int64_t limit;
};

/* {clusters, total, next}. */
int cluster_list(json_t **out, struct db *db, const struct cluster_filter *filter,
                 const struct cluster_page *page, struct error *err);
