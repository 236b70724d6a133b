/* Lists take `limit` and `cursor`, and answer with the cursor of the `next` page, or null. */
#pragma once

#include "daemon/serve/api/request.h"

enum { PAGING_MAX_LIMIT = 1000 };

/* A page of rows in the order of their integer ids. */
struct page {
    int64_t limit;
    int64_t cursor; /* the last id of the page before; set it first to what the first page starts from */
};

int paging_limit(int64_t *limit, const struct request *request, struct error *err);
int paging_read(struct page *page, const struct request *request, struct error *err);
/* {name: rows, next}. Takes rows, which were fetched with a limit of one more than the page's. */
json_t *paging_reply(const struct page *page, const char *name, json_t *rows);
