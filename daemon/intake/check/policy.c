#include "daemon/intake/check/policy.h"

#include "base/branches.h"
#include "daemon/clusters/quarantines.h"
#include "daemon/common/app/projects.h"
#include "daemon/intake/check/check.h"

/* Only so many of the newest failures are looked at. A flake that is passed over will fail again. */
enum { MAX_FAILURES = 1000 };

/* The policy quarantines a cluster once, so that an expiry or a person's lifting stands. */
static bool has_room_for(struct db *db, const struct project *project, const char *cluster_id)
{
    return db_int(
        db,
        "SELECT NOT EXISTS (SELECT 1 FROM clusters c JOIN quarantines q ON q.cluster_id = c.id WHERE c.current_id = ?1)"
        " AND (SELECT count(*) FROM quarantines WHERE project_id = ?2 AND ended_at IS NULL AND automatic) < ?3",
        cluster_id, project_find(db, project->name), project->quarantine.at_once);
}

static int consider(struct store *store, const struct project *project, const char *cluster_id,
                    const char *branch, struct error *err)
{
    struct db *db = store_read(store);
    int runs = has_room_for(db, project, cluster_id) ? check_flaky_runs(db, project, cluster_id, branch) : 0;
    int rc = store_end(store, db, 0, err);
    if (rc < 0 || runs < project->quarantine.threshold)
        return rc;
    char *reason = g_strdup_printf("it came and went, and failed %d runs in %d days", runs, PAST_DAYS);
    int64_t id;
    db = store_write(store);
    struct quarantine_order order = {{project_find(db, project->name), cluster_id},
                                     reason,
                                     "policy",
                                     project->quarantine.duration_s,
                                     true};
    rc = has_room_for(db, project, cluster_id) ? quarantine_begin(&id, db, &order, err) : 0;
    g_free(reason);
    return store_end(store, db, rc, err);
}

static int apply(struct store *store, const struct project *project, int64_t after, struct error *err)
{
    struct db *db = store_read(store);
    struct db_result *rows = db_query(
        db,
        "SELECT DISTINCT s.cluster_id, r.branch FROM failures f CROSS JOIN signatures s ON s.id = f.signature_id"
        " CROSS JOIN reports r ON r.id = f.report_id WHERE f.id > ? AND r.project_id = ?"
        " AND NOT r.pull_request AND NOT r.backfill AND NOT s.infrastructure AND NOT s.weak",
        after, project_find(db, project->name));
    int rc = store_end(store, db, 0, err);
    for (const char *cluster_id, *branch; rc == 0 && db_next(rows, &cluster_id, &branch);)
        if (branches_include(project->branches, branch))
            rc = consider(store, project, cluster_id, branch, err);
    db_result_free(rows);
    return rc;
}

int quarantine_policy_tick(void *data, const atomic_bool *stopping, struct error *err)
{
    struct quarantine_policy *policy = data;
    struct store *store = policy->app->store;
    struct db *db = store_read(store);
    bool due = quarantines_are_due(db);
    int64_t newest = db_int(db, "SELECT max(id) FROM failures");
    int rc = store_end(store, db, 0, err);
    if (rc == 0 && due) {
        quarantines_end_due(db = store_write(store));
        rc = store_end(store, db, 0, err);
    }
    struct config *config = app_config(policy->app);
    ARRAY_EACH (const struct project, project, config->projects)
        if (rc == 0 && project->quarantine.threshold && !*stopping)
            rc = apply(store, project, MAX(policy->last_failure_id, newest - MAX_FAILURES), err);
    config_unref(config);
    policy->last_failure_id = newest;
    return rc;
}
