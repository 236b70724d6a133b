#include "daemon/serve/api/dispatch.h"

#include <string.h>

#include "daemon/common/app/clock.h"

enum { MAX_PARAMETER_BYTES = 4096 };

static const struct route *const route_tables[] = {
#define ENTRY(name) routes_##name,
#include "generated/routes.h"
#undef ENTRY
};

/* With params, also stores the segments that the pattern names. */
static bool path_matches(const char *pattern, const char *path, json_t *params)
{
    while (*pattern && *path) {
        if (*pattern != ':') {
            if (*pattern++ != *path++)
                return false;
            continue;
        }
        size_t name_length = strcspn(++pattern, "/"), length = strcspn(path, "/");
        if (length == 0)
            return false;
        if (params) {
            char *value = g_uri_unescape_segment(path, path + length, NULL);
            json_object_setn_new(params, pattern, name_length, json_text(value ? value : ""));
            g_free(value);
        }
        pattern += name_length;
        path += length;
    }
    return !*pattern && !*path;
}

int dispatch_find(const struct route **out, struct request *request, struct error *err)
{
    for (size_t i = 0; i < G_N_ELEMENTS(route_tables); i++)
        for (const struct route *route = route_tables[i]; route->path; route++)
            if (strcmp(route->method, request->method) == 0 &&
                path_matches(route->path, request->path, NULL)) {
                path_matches(route->path, request->path, request->params);
                *out = route;
                return 0;
            }
    return error_set(err, ERR_NOT_FOUND, "there is no %s %s", request->method, request->path);
}

/* Whether list, split at separator, has an item that is prefix followed by word. */
static bool has_word(const char *list, const char *separator, const char *prefix, const char *word)
{
    size_t skip = strlen(prefix), length = strlen(word);
    while (list && *list) {
        size_t span = strcspn(list, separator);
        if (span == skip + length && strncmp(list, prefix, skip) == 0 &&
            strncmp(list + skip, word, length) == 0)
            return true;
        list += span + (list[span] != '\0');
    }
    return false;
}

static int check_params(const struct route *route, json_t *params, struct error *err)
{
    const char *name;
    json_t *value;
    json_object_foreach (params, name, value) {
        if (!has_word(route->query, " ", "", name) && !has_word(route->path, "/", ":", name))
            return error_set(err, ERR_USAGE, "unknown parameter '%s'; expected: %s", name,
                             route->query ? route->query : "none");
        if (json_string_length(value) > MAX_PARAMETER_BYTES)
            return error_set(err, ERR_USAGE, "%s: longer than %d bytes", name, MAX_PARAMETER_BYTES);
    }
    return 0;
}

int dispatch_call(json_t **reply, const struct route *route, struct request *request, struct error *err)
{
    if (!role_allows(request->caller.role, route->role))
        return error_set(err, ERR_FORBIDDEN, "this needs a token with the role '%s', not '%s'",
                         role_name(route->role), role_name(request->caller.role));
    /* A route that takes a file checks the project itself, so that a refusal also removes its upload. */
    if (check_params(route, request->params, err) < 0 ||
        (!route->takes_file && request_project(&request->project, request, err) < 0))
        return -1;

    struct app *app = request->app;
    struct config *config = app_config(app);
    request->config = config;
    request_wait_clear(&request->wait);
    if (route->access != ACCESS_OWN)
        request->db = route->access == ACCESS_READ ? store_read(app->store) : store_write(app->store);
    json_t *answer = NULL;
    int rc = route->handle(&answer, request, err);
    if (request->db)
        rc = store_end(app->store, g_steal_pointer(&request->db), rc, err);
    /* Text is masked before it is stored, but the configuration may have gained a secret since. */
    if (!role_allows(request->caller.role, ROLE_WORKER)) {
        json_t *shown = secrets_hide(&config->command_secrets, answer);
        json_decref(answer);
        answer = shown;
    }
    request->config = NULL;
    config_unref(config);
    if (rc < 0) {
        json_decref(answer);
        return -1;
    }
    if (route->access == ACCESS_WRITE)
        waker_signal(&app->hunts_changed, NULL);
    *reply = answer ? answer : json_object();
    return 0;
}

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
