#include "daemon/hunts/automatic.h"

#include "base/branches.h"
#include "daemon/clusters/branch_fixes.h"
#include "daemon/clusters/clusters.h"
#include "daemon/common/app/clock.h"
#include "daemon/common/app/events.h"
#include "daemon/hunts/request.h"

enum {
    CLUSTERS_PER_ROUND = 50,
    FAILURES_TO_LOOK_BACK = 100,
    RETRY_FAILED_AFTER_S = 3600,
    RETRY_UNANSWERED_AFTER_S = 7 * SECONDS_PER_DAY,
};

/* The limit is for each platform, so that hunts which no worker serves do not hold up the rest. */
#define RUNNING_ON_PLATFORM                                                                   \
    "(SELECT count(*) FROM hunts h WHERE h.state = 'running' AND h.project_id = c.project_id" \
    " AND h.origin = 'automatic' AND h.goal = 'culprit' AND (h.platform || '-') GLOB coalesce(f.platform, ?1) || '-*')"

/* A cluster with a failure that waits for a hunt. */
struct unhunted_cluster {
    const char *cluster_id;
    int64_t project_id;
    bool muted;
    int64_t failure_id;
};

static struct db_result *query_unhunted(struct db *db, const struct project *project)
{
    return db_query(
        db,
        "SELECT c.id, c.project_id, c.muted, f.id FROM projects p"
        " JOIN clusters c INDEXED BY clusters_unhunted ON c.project_id = p.id"
        " JOIN failures f ON f.id = c.unhunted_failure_id JOIN signatures s ON s.id = f.signature_id"
        " WHERE p.name = ?2 AND c.unhunted_failure_id IS NOT NULL"
        " AND " RUNNING_ON_PLATFORM " < ?3 ORDER BY s.failures DESC, f.id LIMIT ?4",
        json_string_value(json_array_get(project->platforms, 0)), project->name, project->hunts.at_once,
        CLUSTERS_PER_ROUND);
}

/* A hunt's answer stands until a fix is verified. A hunt that gave none is tried again after a while, and one that did not
 * find its commit does not count. */
static bool was_hunted(struct db *db, const char *cluster_id)
{
    return db_int(
        db,
        "WITH own AS (SELECT h.* FROM clusters c JOIN hunts h ON h.cluster_id = c.id WHERE c.current_id = ?1)"
        " SELECT 1 FROM own WHERE goal = 'culprit' AND origin <> 'local' AND missing_revision IS NULL"
        " AND spec ->> 'pull_request' IS NULL"
        " AND NOT (verdict IS 'no-change' AND spec -> 'guess_from' IS NOT NULL)"
        " AND id > (SELECT coalesce(max(id), 0) FROM own WHERE verdict = 'fixed')"
        " AND (state IN ('running', 'cancelled') OR verdict IN ('culprit', 'range', 'no-change')"
        "  OR ended_at > unixepoch() - iif(state = 'failed', ?2, ?3))",
        cluster_id, RETRY_FAILED_AFTER_S, RETRY_UNANSWERED_AFTER_S);
}

static void report_not_hunted(struct db *db, const struct unhunted_cluster *cluster, const char *why)
{
    const char *id = cluster->cluster_id;
    if (!db_int(db,
                "SELECT 1 FROM events WHERE cluster_id = ? AND kind = 'not-hunted' AND detail ->> 'note' = ?",
                id, why))
        events_append(db, cluster->project_id, id, "not-hunted", json_pack("{s:s}", "note", why));
}

/* For the first hunt of a failure that a night found: the commit of the last night on which the same cell
 * ran to its end without it. Free with g_free(). */
static char *last_passed_night(struct db *db, const struct hunt_request *request)
{
    return db_text(
        db,
        "SELECT n.commit_id FROM failures f JOIN observations o ON o.id = f.observation_id"
        " JOIN night_cells failed ON failed.hunt_id = o.hunt_id JOIN night_cells passed"
        "  ON (passed.test, passed.platform, passed.scenario) = (failed.test, failed.platform, failed.scenario)"
        " JOIN nights n ON n.id = passed.night_id JOIN hunts h ON h.id = passed.hunt_id"
        " WHERE f.id = ?1 AND passed.night_id < failed.night_id AND n.commit_id <> o.commit_id"
        " AND n.project_id = (SELECT project_id FROM clusters WHERE id = ?2)"
        " AND h.verdict IN ('reproduced', 'not-reproduced')"
        " AND NOT EXISTS (SELECT 1 FROM observations o JOIN failures f ON f.observation_id = o.id"
        "  JOIN signatures s ON s.id = f.signature_id WHERE o.hunt_id = h.id AND +s.cluster_id = ?2)"
        " AND NOT EXISTS (SELECT 1 FROM hunts WHERE cluster_id = ?2 AND spec -> 'guess_from' IS NOT NULL)"
        " ORDER BY n.id DESC LIMIT 1",
        request->failure_id, request->cluster_id);
}

/* Whether a hunt has lately looked for the failure's commit in vain. */
static bool commit_is_missing(struct db *db, int64_t failure_id)
{
    return db_int(
        db,
        "SELECT 1 FROM failures f JOIN signatures s ON s.id = f.signature_id"
        " LEFT JOIN reports r ON r.id = f.report_id LEFT JOIN observations o ON o.id = f.observation_id"
        " JOIN hunts h ON h.missing_revision = coalesce(r.commit_id, o.commit_id, r.branch)"
        "  AND h.project_id = s.project_id WHERE f.id = ? AND h.ended_at > unixepoch() - ?",
        failure_id, RETRY_FAILED_AFTER_S);
}

/* Failures that came just before the one with the missing commit, or while its hunt ran, were passed over. */
void automatic_try_another_commit(struct db *db, const struct project *project, const char *cluster_id)
{
    struct db_result *failures = db_query(
        db,
        "SELECT f.id, r.branch FROM signatures s JOIN failures f ON f.id IN (SELECT id FROM failures"
        "  WHERE signature_id = s.id ORDER BY created_at DESC LIMIT ?2) LEFT JOIN reports r ON r.id = f.report_id"
        " WHERE s.cluster_id = ?1 AND NOT s.infrastructure AND +f.on_branch AND r.backfill IS NOT 1"
        " ORDER BY f.id DESC LIMIT ?2",
        cluster_id, FAILURES_TO_LOOK_BACK);
    const char *branch;
    for (int64_t id; db_next(failures, &id, &branch);) {
        if ((!branch || branches_include(project ? project->branches : NULL, branch)) &&
            !commit_is_missing(db, id)) {
            cluster_set_unhunted(db, id);
            break;
        }
    }
    db_result_free(failures);
}

/* A fixed bug goes on failing where the fix has not come yet. That is no news. */
static bool awaits_backport(struct db *db, const struct unhunted_cluster *cluster)
{
    char *fix,
        *branch =
            db_text(db, "SELECT r.branch FROM failures f JOIN reports r ON r.id = f.report_id WHERE f.id = ?",
                    cluster->failure_id);
    cluster_is_closed(&fix, db, cluster->cluster_id);
    bool awaits = branch_lacks_fix(db, cluster->project_id, branch, fix);
    g_free(branch);
    g_free(fix);
    return awaits;
}

/* True if it started a hunt. */
static bool consider(struct db *db, const struct config *config, const struct project *project,
                     const struct unhunted_cluster *cluster)
{
    struct hunt_request request = {
        .cluster_id = cluster->cluster_id,
        .goal = GOAL_CULPRIT,
        .origin = ORIGIN_AUTOMATIC,
        .failure_id = cluster->failure_id,
    };
    cluster_clear_unhunted(db, request.cluster_id);
    if (cluster->muted || was_hunted(db, request.cluster_id) || awaits_backport(db, cluster))
        return false;
    if (commit_is_missing(db, request.failure_id)) {
        automatic_try_another_commit(db, project, request.cluster_id);
        return false;
    }
    int64_t id;
    struct error why;
    char *passed = last_passed_night(db, &request);
    request.old = passed;
    bool started = hunt_request(&id, db, config, &request, &why) == 0;
    if (!started)
        report_not_hunted(db, cluster, why.message);
    g_free(passed);
    return started;
}

static int start_in_project(struct app *app, const struct config *config, const struct project *project,
                            struct error *err)
{
    for (bool started = true; started;) {
        struct db *db = store_read(app->store);
        struct db_result *clusters = query_unhunted(db, project);
        int rc = store_end(app->store, db, 0, err);
        started = false;
        if (rc == 0 && db_result_size(clusters)) {
            /* Starting one changes which of the others fit. */
            db = store_write(app->store);
            for (struct unhunted_cluster next;
                 !started &&
                 db_next(clusters, &next.cluster_id, &next.project_id, &next.muted, &next.failure_id);)
                started = consider(db, config, project, &next);
            rc = store_end(app->store, db, 0, err);
        }
        db_result_free(clusters);
        if (rc < 0)
            return -1;
        if (started)
            waker_signal(&app->hunts_changed, NULL);
    }
    return 0;
}

int automatic_start_hunts(void *app, const atomic_bool *stopping, struct error *err)
{
    struct config *config = app_config(app);
    int rc = 0;
    ARRAY_EACH (struct project, project, config->projects)
        if (rc == 0 && project->repository && project->hunts.automatic)
            rc = start_in_project(app, config, project, err);
    config_unref(config);
    return rc;
}
