/* What comes over HTTP: a request's head, path and cookies, and the headers of a reply that ask for a pause. */
#include "daemon/common/remote/backoff.h"
#include "daemon/serve/api/access.h"
#include "daemon/serve/api/dispatch.h"
#include "daemon/serve/http/head.h"
#include "tests/fuzz/fuzz.h"

static void read_credentials(const struct head *head)
{
    struct request request = {.headers = json_pack("{s:o,s:o,s:o}", "authorization",
                                                   json_text(head->authorization), "cookie",
                                                   json_text(head->cookie), "host", json_text(head->host))};
    access_bearer(&request);
    g_free(access_cookie(&request, &(struct config){0}));
    json_decref(request.headers);
}

static void read_head(const char *bytes, size_t size)
{
    struct head whole = {0}, trickled = {0};
    head_feed(&whole, bytes, size);
    for (size_t i = 0; i < size && !trickled.complete; i++)
        head_feed(&trickled, bytes + i, 1);
    g_assert(whole.size == trickled.size && whole.complete == trickled.complete &&
             whole.body_bytes == trickled.body_bytes && whole.chunked == trickled.chunked);
    read_credentials(&whole);
    head_clear(&trickled);
    head_clear(&whole);
}

static void read_path(const char *path)
{
    struct request request = {.method = "GET", .path = path, .params = json_object()};
    const struct route *route;
    struct error err;
    dispatch_find(&route, &request, &err);
    json_decref(request.params);
}

static void read_pause(const char *name, const char *value)
{
    enum { NOW_MS = 1000000, LONGEST_MS = 24 * 3600 * 1000 };
    struct http_reply reply = {
        429, json_pack("{s:s,s:o}", "x-ratelimit-remaining", "0", name, json_text(value)), (char[]){""}};
    struct backoff backoff = {0};
    backoff_observe(&backoff, &reply, NOW_MS);
    g_assert(backoff.not_before_ms >= NOW_MS && backoff.not_before_ms <= NOW_MS + LONGEST_MS);
    json_decref(reply.headers);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = g_strndup(size ? (const char *)data : "", size);
    read_head((const char *)data, size);
    read_path(text);
    read_pause("retry-after", text);
    read_pause("x-ratelimit-reset", text);
    g_free(text);
    return 0;
}
