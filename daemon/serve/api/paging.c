#include "daemon/serve/api/paging.h"

#include <inttypes.h>

enum { DEFAULT_LIMIT = 50 };

int paging_limit(int64_t *limit, const struct request *request, struct error *err)
{
    *limit = DEFAULT_LIMIT;
    return request_int(limit, request, "limit", 1, PAGING_MAX_LIMIT, err);
}

int paging_read(struct page *page, const struct request *request, struct error *err)
{
    return paging_limit(&page->limit, request, err) < 0
               ? -1
               : request_int(&page->cursor, request, "cursor", 0, INT64_MAX, err);
}

json_t *paging_reply(const struct page *page, const char *name, json_t *rows)
{
    json_t *next = NULL;
    if (json_array_remove(rows, page->limit) == 0)
        next = json_sprintf("%" PRId64, json_get_int(json_array_get(rows, page->limit - 1), "id", 0));
    return json_pack("{s:o,s:o?}", name, rows, "next", next);
}
