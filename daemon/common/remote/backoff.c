#include "daemon/common/remote/backoff.h"

#include <curl/curl.h>
#include <string.h>

#include "base/retry.h"

enum {
    FIRST_FAULT_WAIT_MS = 1000,
    FIRST_LIMIT_WAIT_MS = 60 * 1000, /* the least that GitHub allows when it names no time */
    LONGEST_GUESS_MS = 30 * 60 * 1000,
    LONGEST_ASKED_S = 24 * 3600,
};

static void wait_longer(struct backoff *backoff, int64_t first_ms, int64_t now_ms)
{
    int32_t wait_ms = (int32_t)retry_pause_ms(backoff->failures++, first_ms, LONGEST_GUESS_MS);
    backoff->not_before_ms = now_ms + wait_ms + g_random_int_range(0, wait_ms / 4);
}

void backoff_fail(struct backoff *backoff, int64_t now_ms)
{
    wait_longer(backoff, FIRST_FAULT_WAIT_MS, now_ms);
}

static const char *header(const struct http_reply *reply, const char *name)
{
    return json_get_text(reply->headers, name, "");
}

/* The pause that the reply asks for, or -1. Its times are read by the service's own clock. */
static int64_t asked_wait_s(const struct http_reply *reply, int64_t now_ms)
{
    const char *after = header(reply, "retry-after");
    int64_t their_now = curl_getdate(header(reply, "date"), NULL), until = -1;
    if (g_ascii_isdigit(*after))
        return g_ascii_strtoll(after, NULL, 10);
    if (*after)
        until = curl_getdate(after, NULL);
    else if (strcmp(header(reply, "x-ratelimit-remaining"), "0") == 0)
        until = g_ascii_strtoll(header(reply, "x-ratelimit-reset"), NULL, 10);
    return until > 0 ? MAX(until - (their_now > 0 ? their_now : now_ms / 1000), 1) : -1;
}

bool backoff_observe(struct backoff *backoff, const struct http_reply *reply, int64_t now_ms)
{
    int64_t asked_s = asked_wait_s(reply, now_ms);
    bool limited = reply->status == 429 ||
                   (reply->status == 403 && (asked_s >= 0 || strstr(reply->body, "secondary rate"))) ||
                   (reply->status == 422 && strstr(reply->body, "was submitted too quickly"));
    bool faulty = reply->status >= 500 || reply->status == 408;
    if (limited || faulty)
        wait_longer(backoff, limited ? FIRST_LIMIT_WAIT_MS : FIRST_FAULT_WAIT_MS, now_ms);
    else if (reply->status / 100 == 2)
        backoff->failures = 0;
    if (asked_s >= 0)
        backoff->not_before_ms = now_ms + 1000 * MIN(asked_s, LONGEST_ASKED_S);
    return limited || faulty;
}
