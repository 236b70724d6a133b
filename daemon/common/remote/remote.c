#include "daemon/common/remote/remote.h"

#include <string.h>

#include "base/retry.h"
#include "core/signature/redact.h"
#include "daemon/common/app/clock.h"
#include "daemon/common/remote/github_app.h"
#include "daemon/common/remote/url.h"

enum { MAX_REDIRECTS = 5, MAX_PAGES = 10000, MAX_JSON_BYTES = 64 << 20, JSON_TIMEOUT_S = 120 };

struct remote {
    char *url, *origin, *token, *authorization, *ca_file;
    const char *const *headers;
    struct backoff *backoff;
    const atomic_bool *cancel;
    int64_t pace_us, next_write_us;
    bool in_doubt;
    char *app_id, *app_key, *repository; /* of a GitHub App, which then provides the token */
    const char *const *app_needs;
};

int remote_secret(char **out, const struct secret_place *place, const char *name, const char *folder,
                  struct error *err)
{
    const char *variable = place->env, *file = place->file;
    char *path = file ? g_canonicalize_filename(file, folder) : NULL;
    char *secret = variable ? g_strdup(g_getenv(variable)) : NULL;
    GError *cause = NULL;
    int rc = 0;
    /* Neither message repeats the setting, in case that is the secret itself. */
    if (variable && file)
        rc = error_set(err, ERR_INPUT, "expected %s_env or %s_file, not both", name, name);
    else if (file && !g_file_get_contents(path, &secret, NULL, &cause))
        rc = error_set(err, ERR_INPUT, "cannot read the file that %s_file names", name);
    else if ((variable || file) && !(secret && *g_strstrip(secret)))
        rc = error_set(err, ERR_INPUT, "what %s_%s names is %s", name, file ? "file" : "env",
                       secret ? "empty" : "not set");
    if (rc == 0)
        *out = g_strdup(secret && g_str_has_prefix(secret, "\uFEFF") ? g_utf8_next_char(secret) : secret);
    g_clear_error(&cause);
    g_free(secret);
    g_free(path);
    return rc;
}

static char *authorization_header(const struct remote_options *options, const char *token)
{
    if (options->auth != REMOTE_BASIC)
        return g_strconcat("Authorization: ", options->auth == REMOTE_BEARER ? "Bearer " : "token ", token,
                           NULL);
    char *pair = g_strconcat(options->endpoint->user ? options->endpoint->user : "", ":", token, NULL);
    char *encoded = g_base64_encode((const guchar *)pair, strlen(pair));
    char *header = g_strconcat("Authorization: Basic ", encoded, NULL);
    g_free(encoded);
    g_free(pair);
    return header;
}

bool remote_is_anonymous(const struct endpoint *endpoint)
{
    return !endpoint->token.env && !endpoint->token.file && !endpoint->app_id;
}

static int read_app_key(char **out, const struct remote_options *options, struct error *err)
{
    const struct endpoint *endpoint = options->endpoint;
    if (!endpoint->app_id != !(endpoint->app_key.env || endpoint->app_key.file))
        return error_set(err, ERR_INPUT, "expected app_id together with app_key_env or app_key_file");
    if (endpoint->app_id && (endpoint->token.env || endpoint->token.file))
        return error_set(err, ERR_INPUT, "expected app_id or a token, not both");
    if (endpoint->app_id && !options->app_needs)
        return error_set(err, ERR_INPUT, "app_id is only for GitHub");
    return remote_secret(out, &endpoint->app_key, "app_key", options->folder, err);
}

int remote_open(struct remote **out, const struct remote_options *options, struct error *err)
{
    char *origin = url_origin(options->endpoint->url), *token, *app_key = NULL;
    if (!origin)
        return error_set(err, ERR_INPUT, "expected a URL such as https://host/path, with no password in it");
    if (read_app_key(&app_key, options, err) < 0 ||
        remote_secret(&token, &options->endpoint->token, "token", options->folder, err) < 0) {
        g_free(app_key);
        g_free(origin);
        return -1;
    }
    const char *ca_file = options->endpoint->ca_file;
    *out = g_new(struct remote, 1);
    **out = (struct remote){
        .url = g_strdup(options->endpoint->url),
        .origin = origin,
        .token = token,
        .authorization = token ? authorization_header(options, token) : NULL,
        .ca_file = ca_file ? g_canonicalize_filename(ca_file, options->folder) : NULL,
        .headers = options->headers,
        .backoff = options->backoff,
        .cancel = options->cancel,
        .pace_us = (int64_t)(options->pace_s * G_USEC_PER_SEC),
        .app_id = g_strdup(options->endpoint->app_id),
        .app_key = app_key,
        .repository = g_strdup(options->repository),
        .app_needs = options->app_needs,
    };
    return 0;
}

void remote_close(struct remote *remote)
{
    if (!remote)
        return;
    g_free(remote->url);
    g_free(remote->origin);
    g_free(remote->token);
    g_free(remote->authorization);
    g_free(remote->ca_file);
    g_free(remote->app_id);
    g_free(remote->app_key);
    g_free(remote->repository);
    g_free(remote);
}

static bool is_own_origin(const struct remote *remote, const char *url)
{
    char *origin = url_origin(url);
    bool same = g_strcmp0(origin, remote->origin) == 0;
    g_free(origin);
    return same;
}

static bool is_write(const struct remote_call *call)
{
    return call->method && strcmp(call->method, "GET") != 0;
}

static int exchange(struct http_reply *out, const struct remote *remote, const struct remote_call *call,
                    const char *url, struct error *err)
{
    bool own = is_own_origin(remote, url);
    if (!own && is_write(call))
        return error_set(err, ERR_INPUT, "%s sends writes on to another host: correct its URL",
                         remote->origin);
    const char *usual = call->sink ? "*/*" : "application/json";
    char *accept = g_strconcat("Accept: ", call->accept ? call->accept : usual, NULL);
    char *body = call->body ? json_dumps(call->body, JSON_COMPACT) : NULL;
    GPtrArray *headers = g_ptr_array_new_null_terminated(0, NULL, TRUE);
    g_ptr_array_add(headers, accept);
    if (body)
        g_ptr_array_add(headers, "Content-Type: application/json");
    if (own && remote->authorization)
        g_ptr_array_add(headers, remote->authorization);
    for (const char *const *header = remote->headers; own && header && *header; header++)
        g_ptr_array_add(headers, (char *)*header);
    struct http_request request = {
        .method = call->method,
        .url = url,
        .headers = (const char *const *)headers->pdata,
        .body = body,
        .body_size = body ? strlen(body) : 0,
        .sink = call->sink,
        .max_reply_bytes = call->max_reply_bytes || call->sink ? call->max_reply_bytes : MAX_JSON_BYTES,
        .timeout_s = call->sink ? 0 : JSON_TIMEOUT_S,
        .ca_file = remote->ca_file,
        .cancel = remote->cancel,
        .once = is_write(call),
    };
    int rc = http_send(out, &request, err);
    /* A service with a private certificate may keep its files with a public provider. */
    if (rc < 0 && err->code == ERR_INPUT && !own && request.ca_file) {
        request.ca_file = NULL;
        rc = http_send(out, &request, err);
    }
    if (rc < 0 && err->code == ERR_TRANSIENT && !(remote->cancel && *remote->cancel))
        backoff_fail(remote->backoff, clock_now_ms());
    g_ptr_array_unref(headers);
    g_free(body);
    g_free(accept);
    return rc;
}

/* *url follows the redirects. */
static int exchange_to_end(struct http_reply *out, char **url, const struct remote *remote,
                           const struct remote_call *call, struct error *err)
{
    for (int hops = 0; hops <= MAX_REDIRECTS; hops++) {
        if (exchange(out, remote, call, *url, err) < 0)
            return -1;
        const char *location = json_get_text(out->headers, "location", NULL);
        /* After a 303 a write has been carried out. */
        bool moved = out->status / 100 == 3 && location && !(out->status == 303 && is_write(call));
        char *next = moved ? url_resolve(*url, location) : NULL;
        if (!next)
            return 0;
        g_free(*url);
        *url = next;
        http_reply_clear(out);
    }
    return error_set(err, ERR_INPUT, "%s redirects more than %d times", remote->origin, MAX_REDIRECTS);
}

static int report_refusal(const struct remote *remote, const struct http_reply *reply, bool later,
                          struct error *err)
{
    json_t *body = json_loadb(reply->body, reply->body_size, 0, NULL);
    GString *said = g_string_new(json_get_text(body, "message", json_get_text(body, "Message", "")));
    JSON_EACH (detail, json_object_get(body, "errors"))
        g_string_append_printf(said, "; %s %s", json_get_text(detail, "field", ""),
                               json_get_text(detail, "message", json_get_text(detail, "code", "")));
    const char *accepted = json_get_text(reply->headers, "x-accepted-github-permissions", NULL);
    if (accepted && reply->status == 403 && !later)
        g_string_append_printf(said, " (it takes the permission %s)", accepted);
    if (remote->token)
        g_string_replace(said, remote->token, "***", 0);
    char *clean = redact_secrets(g_strdelimit(said->str, "\r\n", ' '));
    enum error_code code = reply->status == 410 ? ERR_NOT_FOUND : error_code_of_http_status(reply->status);
    if (later)
        code = ERR_TRANSIENT;
    else if (code != ERR_NOT_FOUND && code != ERR_FORBIDDEN && code != ERR_UNAUTHENTICATED)
        code = ERR_INPUT;
    error_format(err, code, "%s answered HTTP %d%s%s", remote->origin, reply->status, *clean ? ": " : "",
                 clean);
    g_free(clean);
    g_string_free(said, TRUE);
    json_decref(body);
    return -1;
}

/* An empty or cut reply must never pass for "there is nothing". */
static int reject_reply(const struct remote *remote, const char *expected, struct error *err)
{
    backoff_fail(remote->backoff, clock_now_ms());
    return error_set(err, ERR_TRANSIENT, "%s did not answer with %s; check its URL and token if this goes on",
                     remote->origin, expected);
}

/* A server behind a proxy may not know its own address, so a link to another origin gives only its query. */
static char *next_page(const struct remote *remote, const struct http_reply *reply, const char *url)
{
    char *next = url_next_link(url, json_get_text(reply->headers, "link", ""));
    if (!next || is_own_origin(remote, next))
        return next;
    char *rebased = is_own_origin(remote, url) ? url_with_query_of(url, next) : NULL;
    g_free(next);
    return rebased;
}

/* Jenkins cuts long texts between the halves of a surrogate pair, and writes the half that is left as an escape,
 * which jansson refuses. */
static json_t *parse_json(const struct http_reply *reply)
{
    json_t *value = json_loadb(reply->body, reply->body_size, JSON_ALLOW_NUL, NULL);
    if (value)
        return value;
    /* Gitea writes some empty lists so. */
    if (g_regex_match_simple("^null\\s*\\z", reply->body, G_REGEX_RAW, 0))
        return json_null();
    GRegex *lone_half =
        g_regex_new("\\\\(?:\\\\|ud[89ab]\\w\\w\\\\ud[c-f])(*SKIP)(*FAIL)|\\\\ud[89a-f]\\w\\w",
                    G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    char *mended =
        g_regex_replace_literal(lone_half, reply->body, (gssize)reply->body_size, 0, "\\ufffd", 0, NULL);
    value = json_loads(mended, JSON_ALLOW_NUL, NULL);
    g_free(mended);
    g_regex_unref(lone_half);
    return value;
}

static int read_reply(struct remote_reply *out, const struct remote *remote, const struct remote_call *call,
                      const struct http_reply *reply, const char *url, struct error *err)
{
    out->status = reply->status;
    bool later = backoff_observe(remote->backoff, reply, clock_now_ms());
    if (reply->status / 100 != 2)
        return report_refusal(remote, reply, later, err);
    if (!call->sink && reply->status != 204 && !(out->body = parse_json(reply)))
        return reject_reply(remote, "JSON", err);
    out->headers = json_incref(reply->headers);
    out->next = next_page(remote, reply, url);
    return 0;
}

static int send_once(struct remote_reply *out, struct remote *remote, const struct remote_call *call,
                     struct error *err)
{
    *out = (struct remote_reply){0};
    if (clock_now_ms() < remote->backoff->not_before_ms)
        return error_set(err, ERR_TRANSIENT, "waiting before %s is called again", remote->origin);
    char *url = g_uri_peek_scheme(call->path) ? http_url(call->path, "", call->query)
                                              : http_url(remote->url, call->path, call->query);
    struct http_reply reply = {0};
    int rc = exchange_to_end(&reply, &url, remote, call, err) < 0
                 ? -1
                 : read_reply(out, remote, call, &reply, url, err);
    http_reply_clear(&reply);
    g_free(url);
    return rc;
}

/* Takes token. */
static void set_bearer(struct remote *remote, char *token)
{
    g_free(remote->token);
    g_free(remote->authorization);
    remote->token = token;
    remote->authorization = authorization_header(&(struct remote_options){.auth = REMOTE_BEARER}, token);
}

static int send_as_app(json_t **out, void *remote, const char *claim, const char *method, const char *path,
                       struct error *err)
{
    struct remote_reply reply;
    set_bearer(remote, g_strdup(claim));
    int rc = send_once(&reply, remote, &(struct remote_call){method, path}, err);
    if (rc == 0)
        *out = g_steal_pointer(&reply.body);
    remote_reply_clear(&reply);
    return rc;
}

static struct github_app app_of(struct remote *remote)
{
    return (struct github_app){remote->url,       remote->app_id, remote->app_key, remote->repository,
                               remote->app_needs, send_as_app,    remote};
}

int remote_send(struct remote_reply *out, struct remote *remote, const struct remote_call *call,
                struct error *err)
{
    if (!remote->app_id)
        return send_once(out, remote, call, err);
    struct github_app app = app_of(remote);
    /* A kept token may have been revoked. A request that it could not pass for was not carried out. */
    for (bool may_retry = true;; may_retry = false) {
        char *token;
        *out = (struct remote_reply){0};
        if (github_app_token(&token, &app, err) < 0)
            return -1;
        set_bearer(remote, token);
        int rc = send_once(out, remote, call, err);
        if (out->status != 401 || !may_retry)
            return rc;
        github_app_forget(&app);
    }
}

int remote_check_app(struct remote *remote, struct error *err)
{
    struct github_app app = app_of(remote);
    char *lacks = NULL;
    int rc = app.id ? github_app_renew(&lacks, &app, err) : 0;
    if (lacks)
        rc = error_set(err, ERR_FORBIDDEN, "the App %s lacks permissions: %s", app.id, lacks);
    g_free(lacks);
    return rc;
}

void remote_reply_clear(struct remote_reply *reply)
{
    json_decref(reply->headers);
    json_decref(reply->body);
    g_free(reply->next);
    *reply = (struct remote_reply){0};
}

int remote_get(json_t **out, struct remote *remote, const char *path, json_t *query, struct error *err)
{
    struct remote_reply reply;
    int rc = remote_send(&reply, remote, &(struct remote_call){.path = path, .query = query}, err);
    if (rc == 0)
        *out = g_steal_pointer(&reply.body);
    remote_reply_clear(&reply);
    json_decref(query);
    return rc;
}

int remote_write(json_t **out, struct remote *remote, const char *method, json_t *body, struct error *err,
                 const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *path = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    retry_sleep((remote->next_write_us - g_get_monotonic_time() + 999) / 1000, remote->cancel);
    struct remote_reply reply;
    int rc = remote_send(&reply, remote, &(struct remote_call){method, path, .body = body}, err);
    remote->in_doubt = reply.status / 100 != 4 || reply.status == 408;
    remote->next_write_us = g_get_monotonic_time() + remote->pace_us;
    if (rc == 0 && out)
        *out = g_steal_pointer(&reply.body);
    remote_reply_clear(&reply);
    json_decref(body);
    g_free(path);
    return rc;
}

bool remote_in_doubt(const struct remote *remote)
{
    return remote->in_doubt;
}

int remote_list(struct remote *remote, const char *path, json_t *query, remote_visitor *visit, void *context,
                struct error *err)
{
    char *next = g_strdup(path);
    int rc = 0;
    for (int page = 0; rc == 0 && next; page++) {
        struct remote_reply reply = {0};
        struct remote_call call = {.path = next, .query = page ? NULL : query};
        rc = page == MAX_PAGES
                 ? error_set(err, ERR_TOO_LARGE, "%s lists more than %d pages", remote->origin, page)
                 : remote_send(&reply, remote, &call, err);
        const json_t *items = reply.body;
        if (rc == 0 && !json_is_array(items))
            rc = reject_reply(remote, "a list", err);
        for (size_t i = 0; rc == 0 && i < json_array_size(items); i++)
            rc = visit(context, json_array_get(items, i), err);
        g_free(next);
        next = g_steal_pointer(&reply.next);
        remote_reply_clear(&reply);
    }
    g_free(next);
    json_decref(query);
    return MIN(rc, 0);
}

int remote_collect(void *items, const json_t *item, struct error *err)
{
    return json_array_append(items, (json_t *)item);
}

int remote_get_all(json_t **items, struct remote *remote, const char *path, json_t *query, struct error *err)
{
    json_t *found = json_array();
    int rc = remote_list(remote, path, query, remote_collect, found, err);
    if (rc == 0)
        *items = json_incref(found);
    json_decref(found);
    return rc;
}
