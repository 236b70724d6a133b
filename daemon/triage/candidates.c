#include "daemon/triage/candidates.h"

#include "base/text_tree.h"
#include "daemon/clusters/renames.h"
#include "daemon/common/app/clock.h"

enum { MAX_OCCASIONS = 500, RENAME_PATIENCE_S = 6 * 3600 };
static const double NEARLY_ALL = 0.8;

/* A run, one of its jobs, or a report that names no run. */
struct run_scope {
    const char *run, *commit, *job;
    int64_t report_id;
};

struct judged_scope {
    struct breakage breakage;
    char *lead; /* the cluster that stands for it; NULL if it is no breakage */
};

static void free_judged(void *judged)
{
    g_free(((struct judged_scope *)judged)->lead);
    g_free(judged);
}

static int64_t window_start(const struct sync *sync)
{
    return sync->now - (int64_t)sync->settings->window_s;
}

static struct judged_scope *judge(struct db *db, const struct sync *sync, struct run_scope scope)
{
    struct db_result *row = db_query(
        db,
        "WITH part AS (SELECT id, tests - skipped - repeated AS tests, failed - repeated AS failed"
        "  FROM reports WHERE project_id = ?1 AND run = ?2 AND commit_id IS ?3 AND (?4 IS NULL OR job = ?4)"
        "  UNION ALL SELECT id, tests - skipped - repeated, failed - repeated FROM reports WHERE id = ?5),"
        " total AS (SELECT sum(tests) AS tests, sum(failed) AS failed FROM part"
        "  HAVING sum(failed) >= max(?6, ?7 * sum(tests))),"
        " hit AS (SELECT s.cluster_id, count(*) AS failures FROM total CROSS JOIN part"
        "  CROSS JOIN failures f ON f.report_id = part.id JOIN signatures s ON s.id = f.signature_id GROUP BY 1)"
        " SELECT tests, failed, (SELECT count(*) FROM hit) AS clusters,"
        " (SELECT cluster_id FROM hit ORDER BY failures DESC, cluster_id) FROM total WHERE clusters >= ?6",
        sync->project_id, scope.run, scope.commit, scope.job, scope.report_id, sync->settings->breakage,
        NEARLY_ALL);
    struct judged_scope *judged = g_new0(struct judged_scope, 1);
    const char *lead;
    if (db_next(row, &judged->breakage.tests, &judged->breakage.failed, &judged->breakage.clusters, &lead))
        judged->lead = g_strdup(lead);
    db_result_free(row);
    return judged;
}

/* Many clusters share a run, so the answers are kept in cache, which lends them. */
static const struct judged_scope *judge_once(GTree *cache, struct db *db, const struct sync *sync,
                                             struct run_scope scope)
{
    json_t *parts = json_pack("[o,o,o,I]", json_text(scope.run), json_text(scope.commit),
                              json_text(scope.job), (json_int_t)scope.report_id);
    char *key = json_canonical(parts);
    struct judged_scope *judged = g_tree_lookup(cache, key);
    if (!judged)
        g_tree_insert(cache, g_steal_pointer(&key), judged = judge(db, sync, scope));
    g_free(key);
    json_decref(parts);
    return judged;
}

/* How often the cluster failed, not counting breakages that another cluster stands for. *led is set to the last
 * breakage that this one stands for.
 *
 * The log and the result file of one job are one occasion. Jenkins numbers the runs of each job and branch from 1,
 * so a run is known by its commit too. */
static int64_t count_occasions(struct breakage *led, GTree *cache, struct db *db, const struct sync *sync,
                               const char *cluster_id)
{
    struct db_result *occasions = db_query(
        db,
        "SELECT DISTINCT r.run, iif(r.run IS NULL, NULL, r.commit_id), r.job, r.attempt,"
        " iif(r.run IS NULL, r.id, NULL), iif(r.id IS NULL, f.id, NULL)" SIGHTINGS " AND f.created_at >= ?3"
        " AND r.backfill IS NOT 1 AND " SIGHTING_UNSOUGHT " AND " SIGHTING_ON_BRANCH " LIMIT ?4",
        cluster_id, sync->branches, window_start(sync), MAX_OCCASIONS);
    const char *run, *commit, *job;
    int64_t count = 0, attempt, report_id, nightly_failure_id;
    while (db_next(occasions, &run, &commit, &job, &attempt, &report_id, &nightly_failure_id)) {
        const struct judged_scope *judged =
            judge_once(cache, db, sync, (struct run_scope){run, commit, NULL, report_id});
        if (!judged->lead)
            judged = judge_once(cache, db, sync, (struct run_scope){run, commit, job});
        bool leads = g_strcmp0(judged->lead, cluster_id) == 0;
        count += leads || !judged->lead;
        if (leads)
            *led = judged->breakage;
    }
    db_result_free(occasions);
    return count;
}

struct breakage candidates_breakage(struct db *db, const struct sync *sync, const char *cluster_id)
{
    GTree *cache = text_tree_new(g_free, free_judged);
    struct breakage led = {0};
    count_occasions(&led, cache, db, sync, cluster_id);
    g_tree_unref(cache);
    return led;
}

static struct db_result *unfiled_clusters(struct db *db, const struct sync *sync)
{
    return db_query(
        db,
        "SELECT s.cluster_id, EXISTS (SELECT 1 FROM clusters c JOIN hunts h ON h.cluster_id = c.id"
        "  WHERE c.current_id = s.cluster_id AND h.origin IN ('person', 'automatic')"
        "  AND h.verdict IN ('culprit', 'range', 'no-change', 'reproduced')) AS confirmed"
        " FROM signatures s WHERE s.project_id = ?1 GROUP BY s.cluster_id"
        " HAVING max(s.last_seen) >= ?2 AND NOT min(s.infrastructure)"
        " AND (sum(s.failures + s.rerun_failures) >= ?3 OR confirmed)"
        " AND NOT (SELECT muted FROM clusters WHERE id = s.cluster_id)"
        " AND NOT EXISTS (SELECT 1 FROM clusters c JOIN issues i ON i.cluster_id = c.id"
        "  WHERE c.current_id = s.cluster_id)"
        " AND s.cluster_id NOT IN (SELECT known.cluster_id FROM known_matches m"
        "  JOIN signatures known ON known.id = m.signature_id WHERE NOT m.settled)"
        " ORDER BY sum(s.failures) DESC, sum(s.rerun_failures) DESC, s.cluster_id",
        sync->project_id, window_start(sync), sync->settings->threshold);
}

/* A hunt that is due or under way may show that the cluster is one with an issue, reworded. */
static bool awaits_hunt(struct db *db, const struct sync *sync, const char *cluster_id)
{
    bool hunts = sync->project && sync->project->repository && sync->project->hunts.automatic;
    return db_int(
               db,
               "SELECT created_at > ?2 AND (?3 AND unhunted_failure_id NOTNULL"
               " OR EXISTS (SELECT 1 FROM hunts WHERE cluster_id = ?1 AND state = 'running' AND goal = 'culprit'"
               " )) FROM clusters WHERE id = ?1",
               cluster_id, sync->now - RENAME_PATIENCE_S, hunts) &&
           renames_may_have_issue(db, cluster_id);
}

static void clear_candidate(void *candidate)
{
    g_free(((struct issue_candidate *)candidate)->cluster_id);
}

GArray *candidates_find(struct db *db, const struct sync *sync)
{
    GArray *found = g_array_new(FALSE, FALSE, sizeof(struct issue_candidate));
    g_array_set_clear_func(found, clear_candidate);
    /* Until an upgrade has read all the evidence again, a new cluster may yet turn out to be one that has an issue. */
    if (db_int(db, "SELECT 1 FROM signatures WHERE upgrade = 'due' AND project_id = ? LIMIT 1",
               sync->project_id))
        return found;
    GTree *cache = text_tree_new(g_free, free_judged);
    struct db_result *unfiled = unfiled_clusters(db, sync);
    int64_t room = sync->settings->daily_cap -
                   db_int(db,
                          "SELECT count(*) FROM issues i JOIN clusters c ON c.id = i.cluster_id"
                          " WHERE c.project_id = ? AND i.origin = 'filed' AND i.created_at > ?",
                          sync->project_id, sync->now - SECONDS_PER_DAY);
    struct breakage led;
    bool confirmed;
    for (const char *id; db_next(unfiled, &id, &confirmed);)
        if (count_occasions(&led, cache, db, sync, id) >= (confirmed ? 1 : sync->settings->threshold) &&
            !awaits_hunt(db, sync, id))
            g_array_append_vals(found, &(struct issue_candidate){g_strdup(id), room-- <= 0}, 1);
    db_result_free(unfiled);
    g_tree_unref(cache);
    return found;
}
