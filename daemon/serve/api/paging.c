#include "daemon/serve/api/paging.h"

#include <inttypes.h>

enum { DEFAULT_LIMIT = 50 };

int paging_read(struct page *page, const struct request *request, struct error *err)
{
    page->limit = DEFAULT_LIMIT;
    if (request_int(&page->limit, request, "limit", 1, PAGING_MAX_LIMIT, err) < 0)
        return -1;
    const char *cursor = request_text(request, "cursor");
    if (!cursor || !page->rank_key)
        return request_int(&page->cursor, request, "cursor", 0, INT64_MAX, err);
    char *dot;
    page->rank = g_ascii_strtoll(cursor, &dot, 10);
    if (*dot != '.' ||
        (!page->text_cursor && !g_ascii_string_to_signed(dot + 1, 10, 0, INT64_MAX, &page->cursor, NULL)))
        return error_set(err, ERR_USAGE, "cursor: expected the `next` of an earlier page");
    if (page->text_cursor)
        page->text_cursor = dot + 1;
    return 0;
}

json_t *paging_trim(const struct page *page, json_t *rows)
{
    if (json_array_remove(rows, page->limit) < 0)
        return json_null();
    const json_t *last = json_array_get(rows, page->limit - 1), *id = json_object_get(last, "id");
    if (!page->rank_key)
        return json_sprintf("%" JSON_INTEGER_FORMAT, json_integer_value(id));
    int64_t rank = json_get_int(last, page->rank_key, 0);
    return page->text_cursor
               ? json_sprintf("%" PRId64 ".%s", rank, json_string_value(id))
               : json_sprintf("%" PRId64 ".%" JSON_INTEGER_FORMAT, rank, json_integer_value(id));
}

json_t *paging_reply(const struct page *page, const char *name, json_t *rows)
{
    json_t *next = paging_trim(page, rows);
    return json_pack("{s:o,s:o}", name, rows, "next", next);
}
