/* Finds and ranks clusters. */
#pragma once

#include "daemon/store/db.h"

/* Each is a field of a summary. The default is first, and NULL last. */
extern const char *const cluster_sorts[];

/* Borrows everything. NULL or 0 lets every cluster through. */
struct cluster_filter {
    const char *project, *arch, *branch;
    const char *states; /* with commas between them */
    const char *test;   /* words in its name */
    const char *words;
    int64_t since;    /* last seen no earlier */
    const char *sort; /* NULL for impact */
};

/* {clusters, total, next}. cursor is NULL, or the `next` of the page before. */
int cluster_list(json_t **out, struct db *db, const struct cluster_filter *filter, const char *cursor,
                 int64_t limit, struct error *err);
