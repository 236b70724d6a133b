#include "daemon/upkeep/retention.h"

#include "daemon/clusters/failures.h"
#include "daemon/common/app/clock.h"
#include "daemon/hunts/nights.h"
#include "daemon/hunts/observations.h"
#include "daemon/intake/reports/reports.h"
#include "daemon/intake/reports/results.h"

enum { REPORTS_PER_STEP = 200, FAILURES_PER_STEP = 200, BLOCKS_PER_STEP = 50, RESULTS_PER_STEP = 500 };

/* Pruning pauses between steps, so that other processes get the write lock too. */
enum { PAUSE_US = 2000 };

struct retention_policy {
    int64_t cutoff;   /* what arrived before this time is old */
    int64_t examples; /* old failures that a signature keeps, besides its first */
};

#define EXPIRED_ID "(SELECT expired_report_id FROM retention)"

static int64_t reports_are_due(struct db *db, const struct retention_policy *policy)
{
    return db_int(db, "SELECT received_at < ? FROM reports WHERE id > " EXPIRED_ID " ORDER BY id",
                  policy->cutoff);
}

/* Reports expire in order of arrival, and never past a recent one, whatever the clock has done. */
static void expire_reports(struct db *db, const struct retention_policy *policy)
{
    int64_t after = db_int(db, "SELECT " EXPIRED_ID);
    int64_t last = db_int(db,
                          "SELECT coalesce(min(id) FILTER (WHERE received_at >= ?2) - 1, max(id), ?1)"
                          " FROM (SELECT id, received_at FROM reports WHERE id > ?1 ORDER BY id LIMIT ?3)",
                          after, policy->cutoff, REPORTS_PER_STEP);
    db_exec(
        db,
        "UPDATE retention SET expired_report_id = ?2, clearing_block = 0, expired_until = max(expired_until,"
        " (SELECT coalesce(max(created_at), 0) FROM reports WHERE id > ?1 AND id <= ?2))",
        after, last);
    reports_expire(db, after, last);
}

/* A later report's failures have higher ids. */
static int64_t last_expired_failure(struct db *db)
{
    return db_int(db, "SELECT id FROM failures WHERE report_id <= " EXPIRED_ID
                      " ORDER BY report_id DESC, id DESC");
}

static int64_t failures_are_due(struct db *db, const struct retention_policy *policy)
{
    return last_expired_failure(db) > db_int(db, "SELECT thinned_failure_id FROM retention");
}

/* Keeps the first sighting, one that waits for a hunt, and examples: the newest of each platform and stress,
 * then the second newest of each, and so on, with pull requests last. */
static void thin_signature(struct db *db, int64_t signature_id, int64_t last_id, int64_t examples)
{
    struct db_result *surplus = db_query(
        db,
        "WITH old AS MATERIALIZED (SELECT f.id, f.created_at, r.pull_request, row_number() OVER"
        "  (PARTITION BY f.platform, f.stress, r.pull_request ORDER BY f.created_at DESC, f.id DESC) AS turn"
        "  FROM failures f CROSS JOIN reports r ON r.id = f.report_id WHERE f.signature_id = ?1 AND f.id <= ?2)"
        " SELECT id, report_id FROM failures WHERE id IN (SELECT id FROM"
        "  (SELECT id FROM old ORDER BY pull_request, turn, created_at DESC, id DESC LIMIT -1 OFFSET ?3)"
        "  EXCEPT SELECT id FROM (SELECT id FROM old ORDER BY created_at, id LIMIT 1)"
        "  EXCEPT SELECT unhunted_failure_id FROM signatures s JOIN clusters c ON c.id = s.cluster_id WHERE s.id = ?1)",
        signature_id, last_id, examples);
    for (int64_t id, report_id; db_next(surplus, &id, &report_id);) {
        failure_delete(db, id);
        reports_delete_if_empty(db, report_id);
    }
    db_result_free(surplus);
}

static void thin_failures(struct db *db, const struct retention_policy *policy)
{
    int64_t after = db_int(db, "SELECT thinned_failure_id FROM retention");
    int64_t last = MIN(after + FAILURES_PER_STEP, last_expired_failure(db));
    struct db_result *signatures = db_query(
        db, "SELECT DISTINCT signature_id FROM failures WHERE id > ? AND id <= ? AND +report_id IS NOT NULL",
        after, last);
    for (int64_t id; db_next(signatures, &id);)
        thin_signature(db, id, last, policy->examples);
    db_result_free(signatures);
    db_exec(db, "UPDATE retention SET thinned_failure_id = ?", last);
}

static int64_t results_are_due(struct db *db, const struct retention_policy *policy)
{
    return db_int(db, "SELECT cleared_report_id < expired_report_id FROM retention");
}

/* Results are filed by block, so this goes through the blocks. */
static void clear_results(struct db *db, const struct retention_policy *policy)
{
    int64_t first = db_int(db, "SELECT clearing_block FROM retention"), next = first + BLOCKS_PER_STEP;
    if (results_delete_expired(db, first, next, RESULTS_PER_STEP) < RESULTS_PER_STEP)
        db_exec(
            db,
            "UPDATE retention SET clearing_block = ?1, cleared_report_id ="
            " iif(EXISTS (SELECT 1 FROM result_blocks WHERE block >= ?1), cleared_report_id, expired_report_id)",
            next);
}

/* A cluster keeps the files of its latest run that has any. A hunt that found no cluster keeps none. */
static int64_t next_old_file(struct db *db, const struct retention_policy *policy)
{
    return db_int(db,
                  "SELECT id FROM (SELECT f.id, o.created_at, h.state, c.current_id,"
                  "  o.id < max(o.id) OVER (PARTITION BY c.current_id) AS superseded"
                  "  FROM run_files f CROSS JOIN observations o ON o.id = f.observation_id"
                  "  JOIN hunts h ON h.id = o.hunt_id LEFT JOIN clusters c ON c.id = h.cluster_id)"
                  " WHERE created_at < ? AND state <> 'running' AND (superseded OR current_id IS NULL)",
                  policy->cutoff);
}

static void delete_file(struct db *db, const struct retention_policy *policy)
{
    run_file_delete(db, next_old_file(db, policy));
}

static int64_t next_old_night(struct db *db, const struct retention_policy *policy)
{
    return db_int(db, "SELECT id FROM nights WHERE ended_at < ?", policy->cutoff);
}

static void clear_night(struct db *db, const struct retention_policy *policy)
{
    night_delete_some(db, next_old_night(db, policy));
}

/* A little free space is soon used again. */
static int64_t space_is_due(struct db *db, const struct retention_policy *policy)
{
    return db_int(db, "SELECT auto_vacuum AND freelist_count > max(32, page_count / 20)"
                      " FROM pragma_auto_vacuum, pragma_freelist_count, pragma_page_count");
}

static void give_space_back(struct db *db, const struct retention_policy *policy)
{
    db_script(db, "PRAGMA incremental_vacuum(256)");
}

/* A stage relies on those before it having nothing due. Each step is short enough to hold the writer for. */
static const struct prune_stage {
    int64_t (*is_due)(struct db *db, const struct retention_policy *policy); /* only reads; 0 for no */
    void (*step)(struct db *db, const struct retention_policy *policy);
} prune_stages[] = {
    {reports_are_due, expire_reports},
    {failures_are_due, thin_failures},
    {results_are_due, clear_results},
    {next_old_file, delete_file},
    {next_old_night, clear_night},
    {space_is_due, give_space_back},
    {0},
};

/* The cutoff moves once a day, so that most rounds find nothing to do. */
static struct retention_policy read_policy(struct app *app)
{
    struct config *config = app_config(app);
    int64_t first_day = time(NULL) / SECONDS_PER_DAY - config->retention.days;
    struct retention_policy policy = {config->retention.prune ? first_day * SECONDS_PER_DAY : INT64_MIN,
                                      config->retention.examples};
    config_unref(config);
    return policy;
}

static int run_stage(struct app *app, const struct prune_stage *stage, const atomic_bool *stopping,
                     struct error *err)
{
    while (!*stopping) {
        struct retention_policy policy = read_policy(app);
        struct db *db = store_read(app->store);
        bool due = stage->is_due(db, &policy);
        int rc = store_end(app->store, db, 0, err);
        if (rc < 0 || !due)
            return rc;
        db = store_write(app->store);
        stage->step(db, &policy);
        if (store_end(app->store, db, 0, err) < 0)
            return -1;
        g_usleep(PAUSE_US);
    }
    return 0;
}

int retention_apply(struct app *app, const atomic_bool *stopping, struct error *err)
{
    for (const struct prune_stage *stage = prune_stages; stage->step; stage++)
        if (run_stage(app, stage, stopping, err) < 0)
            return -1;
    return 0;
}
