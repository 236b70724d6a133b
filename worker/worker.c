#include "worker/worker.h"

#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/platform.h"
#include "base/protocol.h"
#include "base/random.h"
#include "worker/cache_dir.h"
#include "worker/call.h"
#include "worker/crew.h"
#include "worker/environment.h"
#include "worker/job.h"
#include "worker/tree.h"

enum {
    NAME_SUFFIX_BYTES = 3,
    ANSWER_TIME_S = 30,
    PARTING_TIME_S = 5, /* for results and the goodbye, once the worker is stopping */
    FIRST_REST_MS = 50, /* after a request for a job has failed */
    LONGEST_REST_MS = 60000,
};

struct worker {
    struct workshop workshop;
    struct crew crew;
    char *name, *cache_dir;
    GThread *renewer;
    GPtrArray *threads;
    atomic_int seats_taken;
    int seats_left;       /* under the crew's mutex */
    struct error refusal; /* likewise; code 0 if there was none */
};

static json_t *list_platforms(const struct worker_options *options)
{
    json_t *platforms = json_array();
    for (const char *const *name = options->platforms; name && *name; name++)
        json_array_append_new(platforms, json_pack("{ss sb}", "name", *name, "emulated", options->emulated));
    for (const struct launcher *launcher = options->launchers; launcher && launcher->platform; launcher++)
        json_array_append_new(
            platforms, json_pack("{ss sb}", "name", launcher->platform, "emulated", launcher->emulated));
    if (!json_array_size(platforms)) {
        struct platform host = platform_host();
        char *name = platform_name(&host);
        json_array_append_new(platforms, json_pack("{ss sb}", "name", name, "emulated", options->emulated));
        g_free(name);
    }
    return platforms;
}

static int lease(json_t **reply, struct worker *worker, struct seat *seat, struct error *err)
{
    const struct worker_options *options = &worker->workshop.options;
    json_t *body = json_pack("{so so si si so so sb so si}", "worker", json_text(options->name), "host",
                             json_text(options->host), "slot", (int)(seat - worker->crew.seats), "slots",
                             options->slots, "platforms", list_platforms(options), "labels",
                             json_from_strv(options->labels), "can_build", !options->no_build, "builds",
                             workshop_builds(&worker->workshop), "wait_ms", PROTOCOL_MAX_WAIT_MS);
    struct api_call call = {"POST", "/api/v1/jobs/lease", .body = body, .cancel = &seat->slot.stop,
                            .silence_s = PROTOCOL_MAX_WAIT_MS / 1000.0 + ANSWER_TIME_S};
    int rc = call_patiently(reply, worker->workshop.client, &call, seat->slot.runner, err);
    json_decref(body);
    return rc;
}

static void send_result(struct worker *worker, struct seat *seat, const json_t *result)
{
    char *path = g_strconcat(seat->job_path, "/result", NULL);
    struct api_call call = {"POST", path, .body = result, .cancel = &worker->crew.is_dismissed};
    json_t *reply = NULL;
    struct error err;
    bool is_lost = call_patiently(&reply, worker->workshop.client, &call, seat->slot.runner, &err) < 0 &&
                   err.code != ERR_CONFLICT;
    if (is_lost && !worker->workshop.options.embedded) {
        log_line(LOG_WARNING, "the daemon did not take a result: %s", err.message);
    } else if (is_lost && !seat->slot.stop) {
        /* A local hunt's leases never run out, so it would wait for this job for ever. */
        g_mutex_lock(&worker->crew.mutex);
        worker->refusal = err;
        g_mutex_unlock(&worker->crew.mutex);
    }
    json_decref(reply);
    g_free(path);
}

static void log_result(const json_t *job, const json_t *result, bool is_fault)
{
    const char *message = json_get_text(result, "message", "");
    log_line(is_fault ? LOG_WARNING : LOG_INFO,
             "job %" G_GINT64_FORMAT " at %.12s: %s, %" G_GINT64_FORMAT " passed, %zu failed%s%s",
             json_get_int(job, "id", 0), json_get_text(json_object_get(job, "source"), "commit", ""),
             json_get_text(result, "status", ""), json_get_int(result, "passes", 0),
             json_array_size(json_object_get(result, "failures")), *message ? ": " : "", message);
}

static void serve(struct worker *worker, struct seat *seat, const json_t *job)
{
    crew_begin(&worker->crew, seat, job);
    json_t *result = job_do(&seat->slot, job);
    json_object_set_new(result, "concurrency", json_integer(crew_finish(&worker->crew, seat)));
    json_object_set(result, "lease", json_object_get(job, "lease"));
    bool is_fault = strcmp(json_get_text(result, "status", ""), "host-fault") == 0;
    if (!worker->workshop.options.embedded && (is_fault || !worker->workshop.options.quiet))
        log_result(job, result, is_fault);
    send_result(worker, seat, result);
    crew_forget(&worker->crew, seat);
    json_decref(result);
}

static void *work_in_seat(void *data)
{
    struct worker *worker = data;
    struct crew *crew = &worker->crew;
    struct seat *seat = &crew->seats[worker->seats_taken++];
    struct error err;
    bool is_refused = false;
    for (int rest_ms = 0; !is_refused && runner_pause(seat->slot.runner, rest_ms, &err) == 0;) {
        json_t *reply = NULL;
        bool is_answered = lease(&reply, worker, seat, &err) == 0;
        is_refused = !is_answered && err.code != ERR_TRANSIENT && err.code != ERR_INTERNAL;
        if (is_answered && json_is_object(json_object_get(reply, "job")))
            serve(worker, seat, json_object_get(reply, "job"));
        rest_ms = is_answered ? 0 : CLAMP(rest_ms * 2, FIRST_REST_MS, LONGEST_REST_MS);
        json_decref(reply);
    }
    if (is_refused)
        crew_drain(crew);
    g_mutex_lock(&crew->mutex);
    if (is_refused)
        worker->refusal = err;
    worker->seats_left++;
    g_cond_broadcast(&crew->changed);
    g_mutex_unlock(&crew->mutex);
    return NULL;
}

/* With links resolved, so that a test's idea of its folder agrees with HEISEN_CHECKOUT. */
static int open_cache_dir(struct worker *worker, const char *given, struct error *err)
{
    char *path = given ? g_strdup(given) : cache_dir_default();
    int rc = tree_make(path, err);
    if (rc == 0 && !(worker->cache_dir = realpath(path, NULL)))
        rc = error_from_errno(err, "cannot use %s", path);
    g_free(path);
    return rc;
}

static void fill_defaults(struct worker *worker)
{
    struct worker_options *options = &worker->workshop.options;
    char *suffix = random_hex(NAME_SUFFIX_BYTES);
    worker->name = options->name ? g_strdup(options->name) : g_strjoin("-", g_get_host_name(), suffix, NULL);
    g_free(suffix);
    options->name = worker->name;
    options->host = options->host ? options->host : g_get_host_name();
    options->slots = options->slots > 0 ? options->slots : 1;
    worker->workshop.cache = cache_at(worker->cache_dir, options->cache_builds, options->cache_bytes);
}

static void worker_free(struct worker *worker)
{
    for (int i = 0; i < worker->crew.size; i++)
        slot_close(&worker->crew.seats[i].slot);
    in_place_clear(&worker->workshop.in_place);
    g_mutex_clear(&worker->crew.mutex);
    g_cond_clear(&worker->crew.changed);
    g_ptr_array_unref(worker->threads);
    g_free(worker->crew.seats);
    g_free(worker->name);
    free(worker->cache_dir);
    g_free(worker);
}

int worker_start(struct worker **out, struct api_client *client, const struct worker_options *options,
                 struct error *err)
{
    if (!options->embedded)
        environment_seal();
    struct worker *worker = g_new0(struct worker, 1);
    struct crew *crew = &worker->crew;
    worker->workshop.options = *options;
    worker->workshop.client = client;
    worker->threads = g_ptr_array_new();
    int rc = open_cache_dir(worker, options->cache_dir, err);
    fill_defaults(worker);
    int slots = worker->workshop.options.slots;
    crew->workshop = &worker->workshop;
    crew->seats = g_new0(struct seat, slots);
    crew->idle_since_us = g_get_monotonic_time();
    while (rc == 0 && crew->size < slots)
        rc = slot_open(&crew->seats[crew->size++].slot, &worker->workshop, err);
    if (rc < 0) {
        worker_free(worker);
        return -1;
    }
    worker->renewer = g_thread_new("renewer", crew_renew_leases, crew);
    for (int i = 0; i < slots; i++)
        g_ptr_array_add(worker->threads, g_thread_new("slot", work_in_seat, worker));
    *out = worker;
    return 0;
}

void worker_drain(struct worker *worker)
{
    crew_drain(&worker->crew);
}

bool worker_has_ended(struct worker *worker, struct error *err)
{
    g_mutex_lock(&worker->crew.mutex);
    bool has_ended = worker->seats_left == worker->crew.size;
    *err = worker->refusal;
    g_mutex_unlock(&worker->crew.mutex);
    return has_ended;
}

/* If this is lost, the daemon finds out when it hears nothing more. */
static void leave(struct worker *worker)
{
    json_t *body = json_pack("{so}", "worker", json_text(worker->name)), *reply = NULL;
    struct api_call call = {"POST", "/api/v1/workers/leave", .body = body, .silence_s = PARTING_TIME_S};
    struct error ignored;
    worker->workshop.client->call(&reply, worker->workshop.client, &call, &ignored);
    json_decref(reply);
    json_decref(body);
}

void worker_stop(struct worker *worker)
{
    if (!worker)
        return;
    struct crew *crew = &worker->crew;
    crew_stop(crew);
    int64_t deadline_us = g_get_monotonic_time() + PARTING_TIME_S * G_USEC_PER_SEC;
    g_mutex_lock(&crew->mutex);
    while (worker->seats_left < crew->size && g_cond_wait_until(&crew->changed, &crew->mutex, deadline_us))
        continue;
    g_mutex_unlock(&crew->mutex);
    crew_dismiss(crew);
    for (unsigned i = 0; i < worker->threads->len; i++)
        g_thread_join(worker->threads->pdata[i]);
    g_thread_join(worker->renewer);
    if (!worker->refusal.code)
        leave(worker);
    worker_free(worker);
}

int worker_check(struct worker *worker, struct error *err)
{
    g_mutex_lock(&worker->crew.mutex);
    int rc = worker->refusal.code ? error_set(err, worker->refusal.code, "%s", worker->refusal.message) : 0;
    g_mutex_unlock(&worker->crew.mutex);
    return rc;
}
