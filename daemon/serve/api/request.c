#include "daemon/serve/api/request.h"

#include <inttypes.h>
#include <string.h>

#include "base/duration.h"
#include "daemon/common/app/projects.h"

const char *request_text(const struct request *request, const char *name)
{
    const char *text = json_get_text(request->params, name, "");
    return *text ? text : NULL;
}

int request_int(int64_t *out, const struct request *request, const char *name, int64_t least, int64_t most,
                struct error *err)
{
    const char *text = request_text(request, name);
    gint64 value;
    if (!text)
        return 0;
    if (!g_ascii_string_to_signed(text, 10, least, most, &value, NULL))
        return error_set(err, ERR_USAGE,
                         "%s: expected a whole number from %" PRId64 " to %" PRId64 ", found '%s'", name,
                         least, most, text);
    *out = value;
    return 0;
}

int request_duration(double *seconds, const struct request *request, const char *name, struct error *err)
{
    const char *text = request_text(request, name);
    if (!text || duration_parse(seconds, text, err) == 0)
        return 0;
    err->code = ERR_USAGE;
    return error_wrap(err, "%s", name);
}

int request_flag(bool *out, const struct request *request, const char *name, struct error *err)
{
    static const char *const words[] = {"false", "true", "0", "1"};
    const char *text = request_text(request, name);
    for (size_t i = 0; text && i < G_N_ELEMENTS(words); i++)
        if (g_ascii_strcasecmp(text, words[i]) == 0) {
            *out = i % 2;
            return 0;
        }
    return text ? error_set(err, ERR_USAGE, "%s: expected true or false, found '%s'", name, text) : 0;
}

int request_since(int64_t *since, const struct request *request, struct error *err)
{
    const char *text = request_text(request, "since");
    if (!text)
        return 0;
    char *midnight = g_strconcat(text, "T00:00:00Z", NULL);
    GDateTime *date = g_date_time_new_from_iso8601(midnight, NULL);
    g_free(midnight);
    double seconds;
    if (date) {
        *since = g_date_time_to_unix(date);
        g_date_time_unref(date);
    } else if (duration_parse(&seconds, text, err) == 0) {
        *since = (int64_t)MAX(0, (double)time(NULL) - seconds);
    } else {
        return error_set(err, ERR_USAGE,
                         "since: expected an age such as 7d or a date such as 2026-01-31, found '%s'", text);
    }
    return 0;
}

const char *request_scope(const struct request *request)
{
    return *request->caller.project ? request->caller.project : NULL;
}

int request_project(const char **out, const struct request *request, struct error *err)
{
    const char *named = request_text(request, "project");
    const char *scope = request_scope(request);
    if (named && project_check_name(named, err) < 0)
        return -1;
    if (named && scope && strcmp(named, scope) != 0)
        return error_set(err, ERR_FORBIDDEN, "the token is for the project '%s' only", scope);
    *out = named ? named : scope;
    return 0;
}

void request_wait_clear(struct request_wait *wait)
{
    g_free(wait->group);
    g_free(wait->host);
    *wait = (struct request_wait){0};
}

const char *request_header(const struct request *request, const char *name)
{
    char *key = g_ascii_strdown(name, -1);
    const char *value = json_get_text(request->headers, key, NULL);
    g_free(key);
    return value;
}

void response_set_content(struct response *response, const char *type, GBytes *content)
{
    g_bytes_unref(response->content);
    response->content = content;
    response_set_header(response, "Content-Type", type);
}

void response_set_header(struct response *response, const char *name, const char *value)
{
    if (!response->headers)
        response->headers = json_object();
    json_object_set_new(response->headers, name, json_text(value));
}

void response_clear(struct response *response)
{
    g_bytes_unref(response->content);
    json_decref(response->headers);
    *response = (struct response){0};
}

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
