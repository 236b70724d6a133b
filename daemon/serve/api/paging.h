/* Lists take `limit` and `cursor`, and answer with the cursor of the `next` page, or null. */
#pragma once

#include "daemon/serve/api/request.h"

enum { PAGING_MAX_LIMIT = 1000 };

/* Rows are in the order of their ids, or of a rank and then their ids. A cursor is the last row's ID or RANK.ID, so it
 * outlives that row. */
struct page {
    const char *rank_key; /* the member of a row that holds its rank, an integer; NULL if there is none */
    int64_t limit;
    /* The last row of the page before. Set these first to what the first page starts after. */
    int64_t rank, cursor;
    const char *text_cursor; /* in place of cursor, for ranked rows whose ids are text */
};

int paging_read(struct page *page, const struct request *request, struct error *err);
/* rows were fetched with a limit of one more than the page's. Drops the extra row, and returns the next page's
 * cursor; or null, if there was no extra row. */
json_t *paging_trim(const struct page *page, json_t *rows);
/* {name: rows, next}, by paging_trim(). Takes rows. */
json_t *paging_reply(const struct page *page, const char *name, json_t *rows);
