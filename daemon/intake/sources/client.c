#include "daemon/intake/sources/client.h"

#include "base/retry.h"
#include "daemon/common/app/clock.h"

enum { LONGEST_PAUSE_MS = 30 * 1000 };

int client_open(struct source_client *client, struct remote_options options, struct error *err)
{
    client->anonymous = remote_is_anonymous(options.endpoint);
    client->cancel = options.cancel;
    options.backoff = &client->backoff;
    return remote_open(&client->remote, &options, err);
}

void client_close(struct source_client *client)
{
    g_clear_pointer(&client->remote, remote_close);
}

bool client_is_paused(const struct source_client *client)
{
    return client->backoff.not_before_ms - clock_now_ms() > LONGEST_PAUSE_MS;
}

/* Azure can ask for a pause with every reply, so giving up at each would never get through a run. */
static void wait_out_pause(const struct source_client *client)
{
    if (!client_is_paused(client))
        retry_sleep(client->backoff.not_before_ms - clock_now_ms(), client->cancel);
}

static void note_rate_limit(struct source_client *client, const json_t *headers)
{
    double limit = g_ascii_strtod(json_get_text(headers, "x-ratelimit-limit", ""), NULL);
    const char *remaining = json_get_text(headers, "x-ratelimit-remaining", NULL);
    if (remaining)
        client->scarce = g_ascii_strtod(remaining, NULL) < limit / 2;
}

static int send_call(struct remote_reply *out, struct source_client *client, const struct remote_call *call,
                     struct error *err)
{
    wait_out_pause(client);
    if (remote_send(out, client->remote, call, err) == 0) {
        note_rate_limit(client, out->headers);
        return 0;
    }
    if (!client->anonymous || (err->code != ERR_UNAUTHENTICATED && err->code != ERR_FORBIDDEN))
        return -1;
    err->code = ERR_USAGE;
    return error_wrap(err, "no token is configured");
}

int client_get_page(struct remote_reply *out, struct source_client *client, const char *path,
                    const json_t *query, const char *key, struct error *err)
{
    if (send_call(out, client, &(struct remote_call){.path = path, .query = query}, err) < 0)
        return -1;
    if (key && !json_is_array(json_object_get(out->body, key)))
        return error_set(err, ERR_INPUT, "the service's reply has no list '%s'", key);
    return 0;
}

int client_get(json_t **out, struct source_client *client, const char *path, json_t *query, const char *key,
               struct error *err)
{
    struct remote_reply reply;
    int rc = client_get_page(&reply, client, path, query, key, err);
    if (rc == 0)
        *out = g_steal_pointer(&reply.body);
    remote_reply_clear(&reply);
    json_decref(query);
    return rc;
}

int client_get_pages(json_t *items, size_t most, struct source_client *client, const char *path,
                     json_t *query, const char *key, struct error *err)
{
    char *next = g_strdup(path);
    int rc = 0;
    for (size_t page = 0; rc == 0 && next && json_array_size(items) < most && page < most; page++) {
        struct remote_reply reply;
        rc = client_get_page(&reply, client, next, page ? NULL : query, key, err);
        json_array_extend(items, json_object_get(reply.body, key));
        g_free(next);
        next = g_steal_pointer(&reply.next);
        remote_reply_clear(&reply);
    }
    g_free(next);
    json_decref(query);
    return rc;
}

int client_download(struct source_client *client, const struct remote_call *call, struct error *err)
{
    struct remote_reply reply;
    int rc = send_call(&reply, client, call, err);
    if (rc == 0 && g_str_has_prefix(json_get_text(reply.headers, "content-type", ""), "text/html"))
        rc = error_set(err, ERR_INPUT, "the service sent a web page in place of the file; check the token");
    else if (rc == 0 && ftello(call->sink) == 0)
        rc = error_set(err, ERR_INPUT, "the service sent nothing");
    remote_reply_clear(&reply);
    return rc;
}
