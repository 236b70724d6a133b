#include "daemon/serve/http/exchange.h"

#include <event2/keyvalq_struct.h>
#include <string.h>

#include "base/log.h"
#include "daemon/common/app/clock.h"
#include "daemon/serve/api/access.h"
#include "daemon/serve/api/dispatch.h"
#include "daemon/serve/web/pages.h"

static const char *method_name(enum evhttp_cmd_type method)
{
    switch (method) {
    case EVHTTP_REQ_POST:
        return "POST";
    case EVHTTP_REQ_PUT:
        return "PUT";
    case EVHTTP_REQ_DELETE:
        return "DELETE";
    default:
        return "GET"; /* or HEAD, whose body is dropped later */
    }
}

/* Takes reply. */
static void set_reply(struct exchange *exchange, int status, json_t *reply)
{
    const struct response *response = &exchange->request.response;
    exchange->status = response->status ? response->status : status;
    evbuffer_drain(exchange->output, evbuffer_get_length(exchange->output));
    if (response->content) {
        evbuffer_add(exchange->output, g_bytes_get_data(response->content, NULL),
                     g_bytes_get_size(response->content));
    } else {
        char *text = json_dumps(reply, JSON_COMPACT | JSON_REAL_PRECISION(15));
        evbuffer_add(exchange->output, text, text ? strlen(text) : 0);
        g_free(text);
        evbuffer_add(exchange->output, "\n", 1);
    }
    json_decref(reply);
}

static void set_error(struct exchange *exchange, const struct error *err)
{
    if (err->code == ERR_INTERNAL || err->code == ERR_TRANSIENT)
        log_line(LOG_ERR, "%s %s: %s", exchange->request.method, exchange->path, err->message);
    request_wait_clear(&exchange->request.wait);
    response_clear(&exchange->request.response);
    set_reply(
        exchange, error_http_status(err->code),
        json_pack("{s:{s:s,s:s}}", "error", "code", error_code_name(err->code), "message", err->message));
}

static int read_query(json_t *params, const char *query, struct error *err)
{
    struct evkeyvalq pairs;
    if (evhttp_parse_query_str(query ? query : "", &pairs) < 0)
        return error_set(err, ERR_USAGE, "the query is not name=value pairs");
    for (const struct evkeyval *pair = pairs.tqh_first; pair; pair = pair->next.tqe_next)
        json_object_set_new_nocheck(params, pair->key, json_text(pair->value));
    evhttp_clear_headers(&pairs);
    return 0;
}

static json_t *read_headers(const struct evkeyvalq *pairs)
{
    json_t *headers = json_object();
    for (const struct evkeyval *pair = pairs->tqh_first; pair; pair = pair->next.tqe_next) {
        char *name = g_ascii_strdown(pair->key, -1);
        json_object_set_new_nocheck(headers, name, json_text(pair->value));
        g_free(name);
    }
    return headers;
}

/* Answers at once what needs no handler. */
static void find_route(struct exchange *exchange, const char *query)
{
    struct request *request = &exchange->request;
    struct error err;
    if (strcmp(request->method, "GET") == 0 && strcmp(exchange->path, "/healthz") == 0)
        set_reply(exchange, HTTP_OK, json_pack("{s:s}", "status", "ok"));
    else if (pages_answer(request))
        set_reply(exchange, HTTP_OK, NULL);
    else if (read_query(request->params, query, &err) < 0 ||
             dispatch_find(&exchange->route, request, &err) < 0)
        set_error(exchange, &err);
}

struct exchange *exchange_new(struct app *app, struct evhttp_request *http)
{
    const struct evhttp_uri *uri = evhttp_request_get_evhttp_uri(http);
    const char *path = evhttp_uri_get_path(uri);
    struct exchange *exchange = g_new(struct exchange, 1);
    *exchange = (struct exchange){
        .http = http,
        .request = {.app = app,
                    .method = method_name(evhttp_request_get_command(http)),
                    .params = json_object(),
                    .headers = read_headers(evhttp_request_get_input_headers(http))},
        .path = g_strdup(path ? path : "/"),
        .input = evbuffer_new(),
        .output = evbuffer_new(),
        .arrived_ms = clock_now_ms(),
    };
    exchange->request.path = exchange->path;
    evbuffer_add_buffer(exchange->input, evhttp_request_get_input_buffer(http));

    find_route(exchange, evhttp_uri_get_query(uri));
    return exchange;
}

static int read_body(struct exchange *exchange, struct error *err)
{
    size_t size = evbuffer_get_length(exchange->input);
    if (size == 0 || exchange->request.resumed)
        return 0;
    char *bytes = (char *)evbuffer_pullup(exchange->input, -1);
    if (exchange->route->takes_file) {
        exchange->request.file = fmemopen(bytes, size, "rb");
        return exchange->request.file ? 0 : error_from_errno(err, "cannot read the body");
    }
    /* Parsed JSON takes many times its size. */
    if (!exchange->request.authenticated)
        return error_set(err, ERR_UNAUTHENTICATED, "a request with a body needs a token");
    json_error_t problem;
    exchange->request.body = exchange->body = json_loadb(bytes, size, JSON_ALLOW_NUL, &problem);
    return exchange->body ? 0 : error_set(err, ERR_INPUT, "the body is not JSON: %s", problem.text);
}

void exchange_handle(struct exchange *exchange)
{
    struct request *request = &exchange->request;
    exchange->generation = waker_generation(&request->app->jobs_waiting);
    json_t *reply;
    struct error err;
    if ((exchange->route->role != ROLE_ANYONE && access_identify(request, exchange->route->role, &err) < 0) ||
        read_body(exchange, &err) < 0 || dispatch_call(&reply, exchange->route, request, &err) < 0)
        set_error(exchange, &err);
    else
        set_reply(exchange, HTTP_OK, reply);
}

static void write_headers(const struct exchange *exchange)
{
    struct evkeyvalq *headers = evhttp_request_get_output_headers(exchange->http);
    evhttp_add_header(headers, "Content-Type", "application/json");
    evhttp_add_header(headers, "Cache-Control", "no-store");
    evhttp_add_header(headers, "X-Content-Type-Options", "nosniff");
    if (exchange->status == error_http_status(ERR_UNAUTHENTICATED))
        evhttp_add_header(headers, "WWW-Authenticate", "Bearer");
    const char *name;
    json_t *value;
    json_object_foreach (exchange->request.response.headers, name, value) {
        evhttp_remove_header(headers, name);
        evhttp_add_header(headers, name, json_string_value(value));
    }
}

/* libevent 2.1 would send it, and the client would read it as the start of the next reply. */
static void drop_body(const struct exchange *exchange)
{
    size_t size = evbuffer_get_length(exchange->output);
    char *length = g_strdup_printf("%zu", size);
    evhttp_add_header(evhttp_request_get_output_headers(exchange->http), "Content-Length", length);
    evbuffer_drain(exchange->output, size);
    g_free(length);
}

void exchange_finish(struct exchange *exchange)
{
    write_headers(exchange);
    if (evhttp_request_get_command(exchange->http) == EVHTTP_REQ_HEAD)
        drop_body(exchange);
    evhttp_send_reply(exchange->http, exchange->status, NULL, exchange->output);

    if (exchange->request.file)
        fclose(exchange->request.file);
    request_wait_clear(&exchange->request.wait);
    response_clear(&exchange->request.response);
    json_decref(exchange->request.params);
    json_decref(exchange->request.headers);
    json_decref(exchange->body);
    evbuffer_free(exchange->input);
    evbuffer_free(exchange->output);
    g_free(exchange->path);
    g_free(exchange);
}
