#include "worker/worker.h"

#include <stdlib.h>

#include "base/files/tree.h"
#include "base/log.h"
#include "base/path.h"
#include "base/platform.h"
#include "base/process/environment.h"
#include "base/protocol.h"
#include "base/random.h"
#include "base/retry.h"
#include "worker/build/build.h"
#include "worker/build/outputs.h"
#include "worker/leases.h"
#include "worker/run/batch.h"
#include "worker/run/launcher.h"
#include "worker/task/fault.h"
#include "worker/task/guard.h"

enum {
    NAME_SUFFIX_BYTES = 3,
    ANSWER_TIME_S = 30,
    LEAVE_TIME_S = 5,   /* to send results and to leave, once the worker is stopping */
    FIRST_REST_MS = 50, /* after a request for a job has failed */
    LONGEST_REST_MS = 60000,
};

struct worker {
    struct worker_state state;
    struct leases leases;
    char *name, *cache_dir;
    GThread *renewer;
    GPtrArray *threads;
    atomic_int slots_taken;
    int slots_left;       /* under the leases' mutex */
    struct error refusal; /* likewise; code 0 if there was none */
};

static void add_platform(json_t *platforms, const char *name, bool emulated)
{
    json_array_append_new(platforms,
                          record_encode(&(struct offered_platform){name, emulated}, offered_platform_fields));
}

static json_t *list_platforms(const struct worker_options *options)
{
    json_t *platforms = json_array();
    for (const char *const *name = options->platforms; name && *name; name++)
        add_platform(platforms, *name, options->emulated);
    for (const struct launcher *launcher = options->launchers; launcher && launcher->platform; launcher++)
        add_platform(platforms, launcher->platform, launcher->emulated);
    if (!json_array_size(platforms)) {
        struct platform host = platform_host();
        char *name = platform_name(&host);
        add_platform(platforms, name, options->emulated);
        g_free(name);
    }
    return platforms;
}

static int lease(json_t **reply, struct worker *worker, struct slot *slot, struct error *err)
{
    const struct worker_options *options = &worker->state.options;
    struct lease_request request = {
        .protocol = JOB_PROTOCOL,
        .worker = options->name,
        .host = options->host,
        .slot = (int)(slot - worker->leases.slots),
        .slots = options->slots,
        .platforms = list_platforms(options),
        .labels = json_from_strv(options->labels),
        .can_build = !options->no_build,
        .builds = worker_state_builds(&worker->state),
        .wait_ms = PROTOCOL_MAX_WAIT_MS,
    };
    json_t *body = record_encode(&request, lease_request_fields);
    json_decref(request.platforms);
    json_decref(request.labels);
    json_decref(request.builds);
    struct api_call call = {"POST", "/api/v1/jobs/lease", .body = body, .cancel = &slot->stop,
                            .silence_s = PROTOCOL_MAX_WAIT_MS / 1000.0 + ANSWER_TIME_S};
    int rc = slot_call(reply, slot, &call, err);
    json_decref(body);
    return rc;
}

/* Returns the reply, or NULL. */
static json_t *send_result(struct worker *worker, struct slot *slot, const json_t *result)
{
    char *path = g_strconcat(slot->job_path, "/result", NULL);
    struct api_call call = {"POST", path, .body = result, .cancel = &worker->leases.is_closed};
    json_t *reply = NULL;
    struct error err;
    bool is_lost = slot_call(&reply, slot, &call, &err) < 0 && err.code != ERR_CONFLICT;
    if (is_lost && !worker->state.options.embedded) {
        log_line(LOG_WARNING, "the daemon did not take a result: %s", err.message);
    } else if (is_lost && !slot->stop) {
        /* A local hunt's leases never run out, so it would wait for this job for ever. */
        g_mutex_lock(&worker->leases.mutex);
        worker->refusal = err;
        g_mutex_unlock(&worker->leases.mutex);
    }
    g_free(path);
    return reply;
}

/* The result's message quotes builds and git, and only the daemon can mask their secrets. So its copy is logged. */
static void log_result(const struct job *job, const struct job_result *result, const json_t *reply)
{
    const char *message = json_get_text(reply, "message", "");
    log_line(result->status == JOB_HOST_FAULT ? LOG_WARNING : LOG_INFO,
             "job %" G_GINT64_FORMAT " at %.12s: %s, %" G_GINT64_FORMAT " passed, %zu failed%s%s", job->id,
             job->source.commit, job_status_names[result->status], result->passes,
             json_array_size(result->failures), *message ? ": " : "", message);
}

static int build_and_run(struct task *task, struct source_repo *repo, struct error *err)
{
    if (task->slot->state->draining || task->slot->stop)
        return error_set(err, ERR_TRANSIENT, "stopped");
    if (task_check_job(task, err) < 0)
        return -1;
    const struct backend *backend = !task->launcher          ? &backend_here
                                    : task->launcher->folder ? &backend_remote
                                                             : &backend_launcher;
    int64_t started_us = g_get_monotonic_time();
    bool failed = guard_prepare(task, err) < 0 || build_acquire(task, repo, err) < 0 ||
                  outputs_publish(task, err) < 0 ||
                  (!task->job.builds_only && backend->prepare && backend->prepare(task, err) < 0);
    double seconds = (double)(g_get_monotonic_time() - started_us) / G_USEC_PER_SEC;
    task->result.prepare_seconds = MAX(seconds - task->result.build_seconds - task->result.wait_seconds, 0);
    return failed ? -1 : task->job.builds_only ? 0 : batch_run(task, backend, err);
}

/* Fills in the task's result, which borrows its message from *err. */
static void perform(struct task *task, struct source_repo *repo, struct error *err)
{
    struct slot *slot = task->slot;
    struct job_result *result = &task->result;
    task->launcher = launcher_find(slot->state->options.launchers, task->job.platform, task->job.emulated);
    bool failed = build_and_run(task, repo, err) < 0;
    result->stopped = failed && task->status_if_failed == JOB_HOST_FAULT && err->code == ERR_TRANSIENT &&
                      (slot->stop || slot->state->draining);
    if (failed && !result->stopped) {
        result->status = task->status_if_failed;
        result->message = err->message;
    }
    bool lacks_room = result->status == JOB_HOST_FAULT && fault_is_of_space(task, err->message);
    build_release(task);
    /* Otherwise what filled the disk would stay there, and fail every later job. */
    if (lacks_room) {
        struct error ignored;
        tree_empty(slot->tmp, &slot->stop, &ignored);
        cache_purge(&slot->state->cache, slot->runner);
    }
    result->builds = worker_state_builds(slot->state);
}

static void serve(struct worker *worker, struct slot *slot, struct source_repo *repo, const json_t *message)
{
    struct task task = task_new(slot, message);
    struct error err;
    leases_begin(&worker->leases, slot, &task.job);
    perform(&task, repo, &err);
    task.result.concurrency = leases_finish(&worker->leases, slot);
    json_t *result = record_encode(&task.result, job_result_fields);
    json_t *reply = send_result(worker, slot, result);
    if (!worker->state.options.embedded &&
        (task.result.status == JOB_HOST_FAULT || !worker->state.options.quiet))
        log_result(&task.job, &task.result, reply);
    leases_release(&worker->leases, slot);
    json_decref(reply);
    json_decref(result);
    task_clear(&task);
}

static void *work_in_slot(void *data)
{
    struct worker *worker = data;
    struct leases *leases = &worker->leases;
    struct slot *slot = &leases->slots[worker->slots_taken++];
    struct source_repo repo = {slot->runner, worker->cache_dir, slot->scratch,
                               worker->state.options.embedded};
    struct error err;
    bool is_refused = false;
    for (int rest_ms = 0, failures = 0; !is_refused && runner_pause(slot->runner, rest_ms, &err) == 0;) {
        json_t *reply = NULL;
        bool is_answered = lease(&reply, worker, slot, &err) == 0;
        is_refused = !is_answered && err.code != ERR_TRANSIENT && err.code != ERR_INTERNAL;
        const json_t *message = json_object_get(reply, "job");
        if (is_answered && json_is_object(message))
            serve(worker, slot, &repo, message);
        rest_ms = is_answered ? 0 : (int)retry_pause_ms(failures, FIRST_REST_MS, LONGEST_REST_MS);
        failures = is_answered ? 0 : failures + 1;
        json_decref(reply);
    }
    source_repo_clear(&repo);
    if (is_refused)
        leases_wind_down(leases, LEASES_DRAIN);
    g_mutex_lock(&leases->mutex);
    if (is_refused)
        worker->refusal = err;
    worker->slots_left++;
    g_cond_broadcast(&leases->changed);
    g_mutex_unlock(&leases->mutex);
    return NULL;
}

/* Links are resolved, so that a test's idea of its folder agrees with HEISEN_CHECKOUT. */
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
    struct worker_options *options = &worker->state.options;
    char *suffix = random_hex(NAME_SUFFIX_BYTES);
    worker->name = options->name ? g_strdup(options->name) : g_strjoin("-", g_get_host_name(), suffix, NULL);
    g_free(suffix);
    options->name = worker->name;
    options->host = options->host ? options->host : g_get_host_name();
    options->slots = options->slots > 0 ? options->slots : 1;
    worker->state.cache = cache_at(worker->cache_dir, options->cache_builds, options->cache_bytes);
}

static void worker_free(struct worker *worker)
{
    for (int i = 0; i < worker->leases.size; i++)
        slot_close(&worker->leases.slots[i]);
    in_place_clear(&worker->state.in_place);
    timeouts_clear(&worker->state.timeouts);
    g_mutex_clear(&worker->leases.mutex);
    g_cond_clear(&worker->leases.changed);
    g_ptr_array_unref(worker->threads);
    g_free(worker->leases.slots);
    g_free(worker->name);
    free(worker->cache_dir);
    g_free(worker);
}

/* A quiet worker says nothing, since its command has the terminal. */
static int check_sandbox(const struct worker *worker, struct error *err)
{
    const struct worker_options *options = &worker->state.options;
    struct error reason;
    if (options->quiet || options->embedded || workspace_probe(worker->cache_dir, &reason) != ISOLATION_NONE)
        return 0;
    if (options->needs_sandbox)
        return error_set(err, ERR_INTERNAL, "no sandbox keeps tests from the daemon's secrets: %s",
                         reason.message);
    log_line(LOG_WARNING, "builds and tests run with no sandbox: %s", reason.message);
    return 0;
}

int worker_start(struct worker **out, struct api_client *client, const struct worker_options *options,
                 struct error *err)
{
    if (!options->embedded)
        environment_seal();
    struct worker *worker = g_new0(struct worker, 1);
    struct leases *leases = &worker->leases;
    worker->state.options = *options;
    worker->state.client = client;
    worker->threads = g_ptr_array_new();
    int rc = open_cache_dir(worker, options->cache_dir, err);
    fill_defaults(worker);
    if (rc == 0)
        rc = check_sandbox(worker, err);
    int slots = worker->state.options.slots;
    leases->state = &worker->state;
    leases->slots = g_new0(struct slot, slots);
    leases->idle_since_us = g_get_monotonic_time();
    while (rc == 0 && leases->size < slots)
        rc = slot_open(&leases->slots[leases->size++], &worker->state, err);
    if (rc < 0) {
        worker_free(worker);
        return -1;
    }
    worker->renewer = g_thread_new("renewer", leases_renew, leases);
    for (int i = 0; i < slots; i++)
        g_ptr_array_add(worker->threads, g_thread_new("slot", work_in_slot, worker));
    *out = worker;
    return 0;
}

void worker_drain(struct worker *worker)
{
    leases_wind_down(&worker->leases, LEASES_DRAIN);
}

bool worker_has_ended(struct worker *worker, struct error *err)
{
    g_mutex_lock(&worker->leases.mutex);
    bool has_ended = worker->slots_left == worker->leases.size;
    *err = worker->refusal;
    g_mutex_unlock(&worker->leases.mutex);
    return has_ended;
}

/* If this is lost, the daemon finds out when it hears nothing more. */
static void leave(struct worker *worker)
{
    json_t *body = json_pack("{so}", "worker", json_text(worker->name)), *reply = NULL;
    struct api_call call = {"POST", "/api/v1/workers/leave", .body = body, .silence_s = LEAVE_TIME_S};
    struct error ignored;
    worker->state.client->call(&reply, worker->state.client, &call, &ignored);
    json_decref(reply);
    json_decref(body);
}

void worker_stop(struct worker *worker)
{
    if (!worker)
        return;
    struct leases *leases = &worker->leases;
    leases_wind_down(leases, LEASES_STOP);
    int64_t deadline_us = g_get_monotonic_time() + LEAVE_TIME_S * G_USEC_PER_SEC;
    g_mutex_lock(&leases->mutex);
    while (worker->slots_left < leases->size &&
           g_cond_wait_until(&leases->changed, &leases->mutex, deadline_us))
        continue;
    g_mutex_unlock(&leases->mutex);
    leases_wind_down(leases, LEASES_CLOSE);
    for (unsigned i = 0; i < worker->threads->len; i++)
        g_thread_join(worker->threads->pdata[i]);
    g_thread_join(worker->renewer);
    if (!worker->refusal.code)
        leave(worker);
    worker_free(worker);
}

int worker_check(struct worker *worker, struct error *err)
{
    worker_has_ended(worker, err);
    return err->code ? -1 : 0;
}
