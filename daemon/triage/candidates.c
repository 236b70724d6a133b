#include "daemon/triage/candidates.h"

#include <string.h>

#include "daemon/common/app/clock.h"
#include "daemon/triage/sightings.h"

enum { MAX_OCCASIONS = 500 };
static const double NEARLY_ALL = 0.8;

static int64_t window_start(const struct round *round)
{
    return round->now - (int64_t)json_get_real(round->settings, "window", 0);
}

/* The log and the result file of one job are one occasion. Jenkins numbers the runs of each job and branch
 * from 1, so a run is known by its commit too. */
static json_t *occasions_of(struct db *db, const struct round *round, const char *cluster_id)
{
    return db_rows(
        db,
        "SELECT DISTINCT r.run, iif(r.run IS NULL, NULL, r.commit_id) AS commit_id, r.job, r.attempt, iif(r.run IS NULL, r.id, NULL) AS report,"
        " iif(r.id IS NULL, f.id, NULL) AS nightly" SIGHTINGS " AND f.created_at >= ?3"
        " AND r.backfill IS NOT 1 AND " SIGHTING_UNSOUGHT " AND " SIGHTING_ON_BRANCH " LIMIT ?4",
        cluster_id, round_branches(round), window_start(round), MAX_OCCASIONS);
}

/* scope is [run, job, report, commit]: a run, one of its jobs, or a report that names no run. The breakage, with the
 * cluster that stands for it as lead; or null. */
static json_t *judge_scope(struct db *db, const struct round *round, const json_t *scope)
{
    json_t *breakage = db_row(
        db,
        "WITH part AS (SELECT id, tests - skipped - repeated AS tests, failed - repeated AS failed"
        "  FROM reports WHERE project_id = ?1"
        "  AND run = ?2 ->> 0 AND commit_id IS ?2 ->> 3 AND (?2 ->> 1 IS NULL OR job = ?2 ->> 1)"
        "  UNION ALL SELECT id, tests - skipped - repeated, failed - repeated FROM reports WHERE id = ?2 ->> 2),"
        " total AS (SELECT sum(tests) AS tests, sum(failed) AS failed FROM part"
        "  HAVING sum(failed) >= max(?3, ?4 * sum(tests))),"
        " hit AS (SELECT s.cluster_id, count(*) AS failures FROM total CROSS JOIN part"
        "  CROSS JOIN failures f ON f.report_id = part.id JOIN signatures s ON s.id = f.signature_id GROUP BY 1)"
        " SELECT tests, failed, (SELECT count(*) FROM hit) AS clusters,"
        " (SELECT cluster_id FROM hit ORDER BY failures DESC, cluster_id) AS lead FROM total WHERE clusters >= ?3",
        round->project_id, scope, json_get_int(round->settings, "breakage", 0), NEARLY_ALL);
    return breakage ? breakage : json_null();
}

/* Lends from judged, which keeps the answers. NULL if the occasion was no part of a breakage. */
static json_t *breakage_of(struct db *db, const struct round *round, json_t *judged, const json_t *occasion)
{
    json_t *run = json_object_get(occasion, "run"), *commit = json_object_get(occasion, "commit_id");
    json_t *scopes = json_pack("[[O,n,O,O],[O,O,n,O]]", run, json_object_get(occasion, "report"), commit, run,
                               json_object_get(occasion, "job"), commit);
    json_t *found = NULL;
    JSON_EACH (scope, scopes) {
        char *key = json_canonical(scope);
        if (!found && !json_object_get(judged, key))
            json_object_set_new(judged, key, judge_scope(db, round, scope));
        if (!found && json_is_object(json_object_get(judged, key)))
            found = json_object_get(judged, key);
        g_free(key);
    }
    json_decref(scopes);
    return found;
}

/* How many occasions count for the cluster. *led, which is lent, is the last breakage that it stands for. */
static int64_t count_occasions(json_t **led, struct db *db, const struct round *round, json_t *judged,
                               const char *cluster_id)
{
    json_t *occasions = occasions_of(db, round, cluster_id);
    int64_t count = 0;
    JSON_EACH (occasion, occasions) {
        json_t *breakage = breakage_of(db, round, judged, occasion);
        if (breakage && strcmp(json_get_text(breakage, "lead", ""), cluster_id) != 0)
            continue;
        count++;
        *led = breakage ? breakage : *led;
    }
    json_decref(occasions);
    return count;
}

json_t *candidates_breakage(struct db *db, const struct round *round, const char *cluster_id)
{
    json_t *judged = json_object(), *led = NULL;
    count_occasions(&led, db, round, judged, cluster_id);
    json_incref(led);
    json_decref(judged);
    return led;
}

static json_t *unfiled_clusters(struct db *db, const struct round *round)
{
    return db_rows(db,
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
                   round->project_id, window_start(round), json_get_int(round->settings, "threshold", 0));
}

json_t *candidates_find(struct db *db, const struct round *round)
{
    json_t *unfiled = unfiled_clusters(db, round), *judged = json_object(), *found = json_array(),
           *led = NULL;
    int64_t room = json_get_int(round->settings, "daily_cap", 0) -
                   db_int(db,
                          "SELECT count(*) FROM issues i JOIN clusters c ON c.id = i.cluster_id"
                          " WHERE c.project_id = ? AND i.origin = 'filed' AND i.created_at > ?",
                          round->project_id, round->now - SECONDS_PER_DAY);
    JSON_EACH (cluster, unfiled) {
        const char *id = json_get_text(cluster, "cluster_id", "");
        int64_t needed =
            json_get_bool(cluster, "confirmed") ? 1 : json_get_int(round->settings, "threshold", 0);
        if (count_occasions(&led, db, round, judged, id) >= needed)
            json_array_append_new(found, json_pack("{s:s,s:b}", "cluster_id", id, "capped", room-- <= 0));
    }
    json_decref(judged);
    json_decref(unfiled);
    return found;
}
