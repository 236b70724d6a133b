#include "daemon/serve/api/embedded.h"

#include "daemon/common/app/clock.h"
#include "daemon/serve/api/dispatch.h"

enum { CANCEL_POLL_MS = 10 };

struct embedded_client {
    struct api_client client;
    struct app *app;
    int64_t local_hunt;
};

/* Handlers see strings, as they would from a URL. */
static json_t *params_of(const json_t *query)
{
    json_t *params = json_object();
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)query, name, value) {
        if (json_is_null(value))
            continue;
        char *text = json_plain_text(value);
        json_object_set_new(params, name, json_text(text));
        g_free(text);
    }
    return params;
}

static bool await_jobs(struct app *app, uint64_t generation, int64_t deadline_ms, const atomic_bool *cancel)
{
    while (!(cancel && *cancel) && clock_now_ms() < deadline_ms)
        if (waker_wait(&app->jobs_waiting, generation, CANCEL_POLL_MS))
            return true;
    return false;
}

static int embedded_call(json_t **reply, struct api_client *client, const struct api_call *call,
                         struct error *err)
{
    struct embedded_client *self = (struct embedded_client *)client;
    struct request request = {
        .app = self->app,
        .method = call->method,
        .path = call->path,
        .params = params_of(call->query),
        .body = call->body,
        .file = call->file,
        .caller = {.role = ROLE_ADMIN, .local_hunt = self->local_hunt},
    };
    int64_t start_ms = clock_now_ms();
    const struct route *route;
    json_t *answer = NULL;
    int rc = dispatch_find(&route, &request, err);
    while (rc == 0) {
        uint64_t generation = waker_generation(&self->app->jobs_waiting);
        g_clear_pointer(&answer, json_decref);
        rc = dispatch_call(&answer, route, &request, err);
        if (!request.wait.ms || !await_jobs(self->app, generation, start_ms + request.wait.ms, call->cancel))
            break;
        request.resumed = true;
    }
    request_wait_clear(&request.wait);
    response_clear(&request.response);
    json_decref(request.params);
    if (rc == 0)
        *reply = answer;
    return rc;
}

static void embedded_destroy(struct api_client *client)
{
    g_free(client);
}

struct api_client *embedded_client_new(struct app *app, int64_t local_hunt)
{
    struct embedded_client *self = g_new(struct embedded_client, 1);
    *self = (struct embedded_client){{embedded_call, embedded_destroy}, app, local_hunt};
    return &self->client;
}
