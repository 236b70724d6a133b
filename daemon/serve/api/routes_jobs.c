#include <string.h>

#include "base/log.h"
#include "base/protocol.h"
#include "daemon/fleet/scheduler/outputs.h"
#include "daemon/fleet/scheduler/overview.h"
#include "daemon/fleet/scheduler/queue.h"
#include "daemon/fleet/scheduler/results.h"
#include "daemon/serve/api/request.h"

enum { MAX_NAME_BYTES = 255, MAX_SLOTS = 4096 };

static bool is_name(const char *text)
{
    return *text && strlen(text) <= MAX_NAME_BYTES;
}

/* A token for one project must not take over, or dismiss, a worker of another. */
static int check_worker_is_callers(struct db *db, const struct request *request, const char *worker,
                                   struct error *err)
{
    if (request_scope(request) &&
        db_int(db, "SELECT 1 FROM workers WHERE name = ? AND offer ->> 'project' IS NOT ?", worker,
               request_scope(request)))
        return error_set(err, ERR_FORBIDDEN, "a worker of another project is called '%s'", worker);
    return 0;
}

/* It would run a job without the parts that it does not know. Whoever upgraded the daemon reads the daemon's log. */
static int refuse_old_worker(const char *worker, struct error *err)
{
    error_set(err, ERR_INPUT, "the worker '%s' is too old for this daemon: upgrade heisen-worker on it",
              worker);
    log_line(LOG_WARNING, "%s", err->message);
    return -1;
}

static int lease_job(json_t **reply, struct request *request, struct error *err)
{
    struct lease_request asked = lease_request_decode(request->body);
    if (!is_name(asked.worker) || !is_name(asked.host) || asked.slots < 1 || asked.slots > MAX_SLOTS ||
        !json_is_array(asked.platforms))
        return error_set(err, ERR_INPUT, "expected a worker, a host, its platforms, and 1 to %d slots",
                         MAX_SLOTS);
    if (asked.protocol < JOB_PROTOCOL)
        return refuse_old_worker(asked.worker, err);
    struct lease_holder holder = {asked.worker, asked.host, asked.slot};
    struct worker_offer offer = {asked.platforms, asked.labels, asked.can_build, request_scope(request),
                                 request->caller.local_hunt};
    json_t *stored_offer = record_encode(&offer, worker_offer_fields);

    struct db *db = store_write(request->app->store);
    int rc = check_worker_is_callers(db, request, asked.worker, err);
    bool newcomer = !db_int(db, "SELECT 1 FROM workers WHERE name = ?", asked.worker);
    bool at_fault = workers_is_at_fault(db, asked.worker, NULL);
    if (rc == 0 && !request->resumed) {
        workers_register(db, &asked, stored_offer);
        /* If the slot still holds a job, its worker has restarted, or never got the reply. */
        leases_release_slot(db, &holder);
    }
    json_t *job = rc == 0 ? queue_take(db, request->config, &holder, &offer) : NULL;
    rc = store_end(request->app->store, db, rc, err);
    if (newcomer)
        waker_signal(&request->app->hunts_changed, NULL);

    /* One waiting worker of a group tries for all. A worker at fault may be refused a job that the others would
     * get, so it is a group of its own. */
    char *group = at_fault ? g_strconcat("worker ", asked.worker, NULL) : json_digest(stored_offer);
    int64_t wait_ms = job ? 0 : CLAMP(asked.wait_ms, 0, PROTOCOL_MAX_WAIT_MS);
    request->wait = (struct request_wait){wait_ms, group, g_strdup(asked.host)};
    *reply = json_pack("{s:o?}", "job", job);
    json_decref(stored_offer);
    return rc;
}

static int renew_lease(json_t **reply, struct request *request, struct error *err)
{
    int64_t id = 0;
    bool stop = false;
    if (request_int(&id, request, "id", 1, INT64_MAX, err) < 0)
        return -1;
    struct db *db = store_write(request->app->store);
    int rc = queue_renew(&stop, db, request->config, id, json_get_text(request->body, "lease", ""), err);
    *reply = json_pack("{s:b}", "stop", stop);
    return store_end(request->app->store, db, rc, err);
}

static int post_result(json_t **reply, struct request *request, struct error *err)
{
    int64_t id = 0;
    bool counted;
    json_t *message;
    if (request_int(&id, request, "id", 1, INT64_MAX, err) < 0 ||
        result_accept(&counted, &message, request->app, request->config, id, request->body, err) < 0)
        return -1;
    *reply = json_pack("{s:b,s:o*}", "counted", counted, "message", message);
    return 0;
}

static int leave(json_t **reply, struct request *request, struct error *err)
{
    const char *worker = json_get_text(request->body, "worker", "");
    if (check_worker_is_callers(request->db, request, worker, err) < 0)
        return -1;
    workers_remove(request->db, worker);
    return 0;
}

static int get_outputs(json_t **reply, struct request *request, struct error *err)
{
    int64_t offset = 0;
    if (request_int(&offset, request, "offset", 0, INT64_MAX, err) < 0)
        return -1;
    return outputs_read(reply, request->db, request->app->store, request_text(request, "sha256"), offset,
                        request_scope(request), err);
}

static int show_fleet(json_t **reply, struct request *request, struct error *err)
{
    *reply = overview_of_fleet(request->db, request->project);
    return 0;
}

const struct route routes_jobs[] = {
    {"POST", "/api/v1/jobs/lease", ROLE_WORKER, ACCESS_OWN, lease_job},
    {"POST", "/api/v1/jobs/:id/renew", ROLE_WORKER, ACCESS_OWN, renew_lease},
    {"POST", "/api/v1/jobs/:id/result", ROLE_WORKER, ACCESS_OWN, post_result},
    {"POST", "/api/v1/workers/leave", ROLE_WORKER, ACCESS_WRITE, leave},
    {"GET", "/api/v1/outputs/:sha256", ROLE_WORKER, ACCESS_READ, get_outputs, "offset"},
    {"GET", "/api/v1/workers", ROLE_READ, ACCESS_READ, show_fleet, "project"},
    {0},
};
