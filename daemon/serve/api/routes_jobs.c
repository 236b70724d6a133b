#include <string.h>

#include "base/protocol.h"
#include "daemon/fleet/scheduler/fleet.h"
#include "daemon/fleet/scheduler/leases.h"
#include "daemon/fleet/scheduler/outputs.h"
#include "daemon/fleet/scheduler/results.h"
#include "daemon/serve/api/request.h"

enum { MAX_NAME_BYTES = 255, MAX_SLOTS = 4096 };

static json_t *offer_of(const struct request *request)
{
    const json_t *body = request->body;
    return json_pack("{s:O,s:O?,s:b,s:s?,s:I}", "platforms", json_object_get(body, "platforms"), "labels",
                     json_object_get(body, "labels"), "can_build",
                     !json_is_false(json_object_get(body, "can_build")), "project", request_scope(request),
                     "local_hunt", (json_int_t)request->caller.local_hunt);
}

static bool is_name(const char *text)
{
    return *text && strlen(text) <= MAX_NAME_BYTES;
}

/* A token for one project must not take over, or dismiss, a worker of another. */
static int check_worker_is_callers(struct db *db, const struct request *request, struct error *err)
{
    const char *worker = json_get_text(request->body, "worker", "");
    if (request_scope(request) &&
        db_int(db, "SELECT 1 FROM workers WHERE name = ? AND offer ->> 'project' IS NOT ?", worker,
               request_scope(request)))
        return error_set(err, ERR_FORBIDDEN, "a worker of another project is called '%s'", worker);
    return 0;
}

static int apply_for_job(json_t **job, struct request *request, struct applicant *applicant,
                         struct error *err)
{
    struct db *db = store_write(request->app->store);
    int rc = check_worker_is_callers(db, request, err);
    bool newcomer = !db_int(db, "SELECT 1 FROM workers WHERE name = ?", applicant->worker);
    applicant->at_fault = fleet_is_at_fault(db, applicant->worker, NULL);
    if (rc == 0 && !request->resumed) {
        fleet_greet(db, applicant->worker, applicant->host, json_get_int(request->body, "slots", 1),
                    applicant->offer);
        fleet_set_builds(db, applicant->worker, json_object_get(request->body, "builds"));
        lease_give_up(db, applicant);
    }
    *job = rc == 0 ? lease_take(db, request->config, applicant) : NULL;
    rc = store_end(request->app->store, db, rc, err);
    if (newcomer)
        waker_signal(&request->app->hunts_changed, NULL);
    return rc;
}

static int lease_job(json_t **reply, struct request *request, struct error *err)
{
    const json_t *body = request->body;
    struct applicant applicant = {json_get_text(body, "worker", ""), json_get_text(body, "host", ""),
                                  json_get_int(body, "slot", 0)};
    int64_t slots = json_get_int(body, "slots", 1);
    if (!is_name(applicant.worker) || !is_name(applicant.host) || slots < 1 || slots > MAX_SLOTS ||
        !json_is_array(json_object_get(body, "platforms")))
        return error_set(err, ERR_INPUT, "expected a worker, a host, its platforms, and 1 to %d slots",
                         MAX_SLOTS);
    json_t *offer = offer_of(request);
    applicant.offer = offer;
    json_t *job;
    int rc = apply_for_job(&job, request, &applicant, err);
    int64_t wait_ms = CLAMP(json_get_int(body, "wait_ms", 0), 0, PROTOCOL_MAX_WAIT_MS);
    /* One at fault may be refused what the others would get, so it must not try in their stead. */
    char *group = applicant.at_fault ? g_strconcat("worker ", applicant.worker, NULL) : json_digest(offer);
    request->wait = (struct request_wait){job ? 0 : wait_ms, group, g_strdup(applicant.host)};
    *reply = json_pack("{s:o?}", "job", job);
    json_decref(offer);
    return rc;
}

static int renew_lease(json_t **reply, struct request *request, struct error *err)
{
    int64_t id = 0;
    bool stop = false;
    if (request_int(&id, request, "id", 1, INT64_MAX, err) < 0)
        return -1;
    struct db *db = store_write(request->app->store);
    int rc = lease_renew(&stop, db, request->config, id, json_get_text(request->body, "lease", ""), err);
    *reply = json_pack("{s:b}", "stop", stop);
    return store_end(request->app->store, db, rc, err);
}

static int post_result(json_t **reply, struct request *request, struct error *err)
{
    int64_t id = 0;
    bool counted;
    if (request_int(&id, request, "id", 1, INT64_MAX, err) < 0 ||
        result_accept(&counted, request->app, request->config, id, request->body, err) < 0)
        return -1;
    *reply = json_pack("{s:b}", "counted", counted);
    return 0;
}

static int leave(json_t **reply, struct request *request, struct error *err)
{
    if (check_worker_is_callers(request->db, request, err) < 0)
        return -1;
    fleet_remove(request->db, json_get_text(request->body, "worker", ""));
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

const struct route routes_jobs[] = {
    {"POST", "/api/v1/jobs/lease", ROLE_WORKER, ACCESS_OWN, lease_job},
    {"POST", "/api/v1/jobs/:id/renew", ROLE_WORKER, ACCESS_OWN, renew_lease},
    {"POST", "/api/v1/jobs/:id/result", ROLE_WORKER, ACCESS_OWN, post_result},
    {"POST", "/api/v1/workers/leave", ROLE_WORKER, ACCESS_WRITE, leave},
    {"GET", "/api/v1/outputs/:sha256", ROLE_WORKER, ACCESS_READ, get_outputs, "offset"},
    {0},
};
