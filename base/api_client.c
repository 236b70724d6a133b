/* The API over HTTP. */
#include "base/api_client.h"

#include <string.h>
#include <zstd.h>

#include "base/http.h"
#include "base/protocol.h"
#include "base/random.h"
#include "base/retry.h"

enum {
    MAX_REPLY_BYTES = 256 << 20,
    DEFAULT_SILENCE_S = 300,
    UPLOAD_NAME_BYTES = 16,
    COMPRESSION_LEVEL = 1,
};

struct remote_client {
    struct api_client client;
    char *url, *authorization, *ca_file;
    double retry_s;
};

struct payload {
    const char *content_type; /* the whole header */
    const void *bytes;
    size_t size;
};

static const char JSON_TYPE[] = "Content-Type: application/json";
static const char BYTES_TYPE[] = "Content-Type: application/octet-stream";

static int read_reply(json_t **out, const struct remote_client *remote, const struct http_reply *reply,
                      struct error *err)
{
    json_t *body = json_loadb(reply->body, reply->body_size, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
    if (reply->status / 100 == 2 && (body || !reply->body_size)) {
        *out = body ? body : json_object();
        return 0;
    }
    const json_t *error = json_object_get(body, "error");
    const char *message = json_get_text(error, "message", NULL);
    /* Wrong usage shares its status with bad input. */
    bool misused = strcmp(json_get_text(error, "code", ""), error_code_name(ERR_USAGE)) == 0;
    enum error_code code = misused ? ERR_USAGE : error_code_of_http_status(reply->status);
    if (message)
        error_format(err, code, "%s", message);
    else
        error_format(err, code, "%s answered HTTP %d, and not as heisen does", remote->url, reply->status);
    json_decref(body);
    return -1;
}

static bool is_cancelled(const struct api_call *call)
{
    return call->cancel && *call->cancel;
}

static int exchange(json_t **out, const struct remote_client *remote, const struct api_call *call,
                    const struct payload *payload, struct error *err)
{
    const char *headers[] = {payload->content_type, remote->authorization, NULL};
    char *url = http_url(remote->url, call->path, call->query);
    struct http_request request = {
        .method = call->method,
        .url = url,
        .headers = headers,
        .body = payload->bytes,
        .body_size = payload->size,
        .max_reply_bytes = MAX_REPLY_BYTES,
        .silence_s = call->silence_s > 0 ? call->silence_s : DEFAULT_SILENCE_S,
        .ca_file = remote->ca_file,
        .cancel = call->cancel,
    };
    int64_t deadline_us = g_get_monotonic_time() + (int64_t)(remote->retry_s * G_USEC_PER_SEC);
    int rc;
    for (int failures = 0;; failures++) {
        struct http_reply reply = {0};
        rc = http_send(&reply, &request, err) < 0 ? -1 : read_reply(out, remote, &reply, err);
        http_reply_clear(&reply);
        int64_t left_ms = (deadline_us - g_get_monotonic_time()) / 1000;
        if (rc == 0 || err->code != ERR_TRANSIENT || is_cancelled(call) || left_ms <= 0)
            break;
        int pause_ms = retry_call_pause_ms(failures);
        retry_sleep(MIN(pause_ms, left_ms), call->cancel);
    }
    g_free(url);
    return rc;
}

/* A piece of a large file, and the zstd frame that it travels as. */
struct part {
    char *bytes, *frame;
    size_t size, frame_size;
};

static void *pack_part(void *data)
{
    struct part *part = data;
    part->frame_size = ZSTD_compress(part->frame, ZSTD_COMPRESSBOUND(PROTOCOL_PART_BYTES), part->bytes,
                                     part->size, COMPRESSION_LEVEL);
    g_assert(!ZSTD_isError(part->frame_size));
    return NULL;
}

static int send_part(const struct remote_client *remote, const struct api_call *call, const char *name,
                     int64_t offset, const struct part *part, struct error *err)
{
    char *path = g_strconcat("/api/v1/uploads/", name, NULL);
    json_t *query = json_pack("{sI}", "offset", (json_int_t)offset), *reply = NULL;
    struct api_call put = {"PUT", path, query, .cancel = call->cancel};
    int rc =
        exchange(&reply, remote, &put, &(struct payload){BYTES_TYPE, part->frame, part->frame_size}, err);
    json_decref(reply);
    json_decref(query);
    g_free(path);
    return rc;
}

static int read_part(size_t *size, char *buffer, FILE *file, struct error *err)
{
    *size = fread(buffer, 1, PROTOCOL_PART_BYTES, file);
    return ferror(file) ? error_from_errno(err, "cannot read the file to send") : 0;
}

/* buffer holds the first part, which is full. Each part is packed while the one before it travels. */
static int send_parts(const struct remote_client *remote, const struct api_call *call, const char *name,
                      char *buffer, struct error *err)
{
    struct part sending = {.frame = g_malloc(ZSTD_COMPRESSBOUND(PROTOCOL_PART_BYTES))};
    struct part next = {buffer, g_malloc(ZSTD_COMPRESSBOUND(PROTOCOL_PART_BYTES)), PROTOCOL_PART_BYTES};
    pack_part(&next);
    int rc = 0;
    for (int64_t offset = 0; rc == 0 && next.size; offset += PROTOCOL_PART_BYTES) {
        char *spare_frame = sending.frame;
        sending = next;
        next.frame = spare_frame;
        if ((rc = read_part(&next.size, buffer, call->file, err)) < 0)
            break;
        GThread *packer = g_thread_new("pack", pack_part, &next);
        rc = send_part(remote, call, name, offset, &sending, err);
        g_thread_join(packer);
    }
    g_free(sending.frame);
    g_free(next.frame);
    return rc;
}

static int send_in_parts(json_t **reply, const struct remote_client *remote, const struct api_call *call,
                         char *buffer, struct error *err)
{
    char *name = random_hex(UPLOAD_NAME_BYTES);
    json_t *query = call->query ? json_deep_copy(call->query) : json_object();
    json_object_set_new(query, "upload", json_string(name));
    struct api_call last = *call;
    last.query = query;
    int rc = send_parts(remote, call, name, buffer, err) < 0
                 ? -1
                 : exchange(reply, remote, &last, &(struct payload){BYTES_TYPE}, err);
    json_decref(query);
    g_free(name);
    return rc;
}

static int send_file(json_t **reply, const struct remote_client *remote, const struct api_call *call,
                     struct error *err)
{
    char *buffer = g_malloc(PROTOCOL_PART_BYTES);
    struct payload payload = {BYTES_TYPE, buffer};
    int rc = read_part(&payload.size, buffer, call->file, err);
    if (rc == 0)
        rc = payload.size < PROTOCOL_PART_BYTES ? exchange(reply, remote, call, &payload, err)
                                                : send_in_parts(reply, remote, call, buffer, err);
    g_free(buffer);
    return rc;
}

static int remote_call(json_t **reply, struct api_client *client, const struct api_call *call,
                       struct error *err)
{
    const struct remote_client *remote = (const struct remote_client *)client;
    if (call->file)
        return send_file(reply, remote, call, err);
    char *text = call->body ? json_dumps(call->body, JSON_COMPACT) : NULL;
    struct payload payload = {JSON_TYPE, text, text ? strlen(text) : 0};
    int rc = payload.size > PROTOCOL_MAX_BODY_BYTES
                 ? error_set(err, ERR_TOO_LARGE, "the request is over %d bytes", PROTOCOL_MAX_BODY_BYTES)
                 : exchange(reply, remote, call, &payload, err);
    g_free(text);
    return rc;
}

static void remote_destroy(struct api_client *client)
{
    struct remote_client *remote = (struct remote_client *)client;
    g_free(remote->url);
    g_free(remote->authorization);
    g_free(remote->ca_file);
    g_free(remote);
}

int api_client_connect(struct api_client **out, const struct api_remote *remote, struct error *err)
{
    const char *scheme = g_uri_peek_scheme(remote->url);
    if (g_strcmp0(scheme, "http") != 0 && g_strcmp0(scheme, "https") != 0)
        return error_set(err, ERR_USAGE, "the server's URL must start with https:// or http://");
    struct remote_client *made = g_new(struct remote_client, 1);
    *made = (struct remote_client){
        .client = {remote_call, remote_destroy},
        .url = g_strdup(remote->url),
        .authorization =
            remote->token ? g_strchomp(g_strconcat("Authorization: Bearer ", remote->token, NULL)) : NULL,
        .ca_file = g_strdup(remote->ca_file),
        .retry_s = remote->retry_s,
    };
    *out = &made->client;
    return 0;
}
