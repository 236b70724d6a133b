#include "daemon/views/reruns.h"

#include "daemon/views/hunt.h"
#include "daemon/views/place.h"

enum { LATEST_HUNTS = 12 };

/* The ?2 most informative hunts of the cluster ?1. Nightly hunts, and those that ran nothing, come last. */
#define FROM_LATEST_HUNTS                                                          \
    " FROM clusters c JOIN hunts h ON h.cluster_id = c.id WHERE c.current_id = ?1" \
    " ORDER BY h.culprit IS NULL, h.runs = 0 AND h.state <> 'running', h.origin = 'nightly', h.id DESC LIMIT ?2"
/* Their observations, added up where nothing sets them apart. */
#define WITH_SUMS                                                                                                       \
    "WITH o AS MATERIALIZED (SELECT id, hunt_id, commit_id, platform, emulated, phase, scenario, stress, runs,"         \
    "  hits, passes, run_seconds, unbiased, json_remove(probe -> 'variant', '$.seed') AS variant FROM observation_hits" \
    "  WHERE status = 'ran' AND runs > 0 AND hunt_id IN (SELECT h.id" FROM_LATEST_HUNTS ")),"                           \
    " sums AS (SELECT hunt_id, commit_id, platform, emulated, scenario, stress, variant, unbiased,"                     \
    "  sum(runs) AS runs, sum(hits) AS hits, sum(passes) AS passes, sum(run_seconds) AS seconds,"                       \
    "  min(id) AS first_id FROM o WHERE phase <> 'minimise'"                                                            \
    "  AND NOT (phase = 'amplify' AND variant -> 'held' NOTNULL) AND variant -> 'explores' ISNULL"                      \
    "  GROUP BY hunt_id, commit_id, platform, emulated, variant, unbiased) "
#define RATE_COLUMNS                                                                               \
    "hunt_id AS hunt, commit_id AS \"commit\", platform, emulated AS \"emulated:bool\", scenario," \
    " stress AS \"stress:json\", variant ->> 'neighbours' AS \"neighbours:bool\", hits, passes, seconds"
#define SUM_COLUMNS RATE_COLUMNS ", runs, runs - hits - passes AS others, unbiased AS \"unbiased:bool\""

json_t *reruns_hunts(struct db *db, const char *cluster_id)
{
    return db_rows(db, "SELECT h.id, h.origin = 'nightly' AS nightly" FROM_LATEST_HUNTS, cluster_id,
                   LATEST_HUNTS);
}

/* The best of a night's many small batches overstates the rate, so it is the last resort. */
json_t *reruns_best_rate(struct db *db, const char *cluster_id, const char *arch)
{
    json_t *hunts = reruns_hunts(db, cluster_id), *best = NULL;
    JSON_EACH (hunt, hunts) {
        if (best && json_get_bool(hunt, "nightly"))
            break;
        json_t *rates = rates_annotate(
            db_rows(db,
                    "SELECT " RATE_COLUMNS ", hits + passes + others AS runs, others, 1 AS \"unbiased:bool\""
                    " FROM rerun_rates WHERE hunt_id = ?",
                    json_get_int(hunt, "id", 0)));
        JSON_EACH (rate, rates)
            if (place_has_arch(rate, arch) &&
                json_get_real(rate, "rate", 0) > json_get_real(best, "rate", 0)) {
                json_decref(best);
                best = json_incref(rate);
            }
        json_decref(rates);
    }
    json_decref(hunts);
    return best;
}

json_t *reruns_history(struct db *db, const char *cluster_id)
{
    json_t *commits = db_rows(db, WITH_SUMS "SELECT " SUM_COLUMNS " FROM sums ORDER BY hunt_id, first_id",
                              cluster_id, LATEST_HUNTS);
    /* Scenarios compare only where the failure is, which is the new end of these goals; and only with their own settings. */
    json_t *scenarios = db_rows(
        db,
        WITH_SUMS
        "SELECT " SUM_COLUMNS " FROM (SELECT *, row_number() OVER"
        "  (PARTITION BY platform, emulated, scenario, variant ->> 'neighbours'"
        "   ORDER BY unbiased DESC, (SELECT origin = 'nightly' FROM hunts WHERE id = hunt_id), hunt_id DESC, runs DESC) AS place"
        "  FROM sums WHERE variant ->> 'dropped' IS NOT TRUE AND variant ->> 'switches' IS NOT TRUE"
        "  AND (SELECT goal IN ('reproduce', 'culprit') AND spec ->> 'new' IS commit_id"
        "   FROM hunts WHERE id = hunt_id)) WHERE place = 1 ORDER BY platform, emulated, scenario",
        cluster_id, LATEST_HUNTS);
    return json_pack("{s:o,s:o}", "commits", rates_annotate(commits), "scenarios", rates_annotate(scenarios));
}

json_t *reruns_observations(struct db *db, int64_t hunt_id, int64_t after, int64_t limit)
{
    return db_rows(
        db,
        "SELECT id, commit_id AS \"commit\", platform, emulated AS \"emulated:bool\", worker, host, concurrency,"
        " probe -> 'pins' AS \"pins:json\", phase, scenario, stress AS \"stress:json\", status, message, runs, hits, passes,"
        " runs - hits - passes AS others, run_seconds, setup_seconds, built AS \"built:bool\", created_at"
        " FROM observation_hits WHERE hunt_id = ? AND id > ? ORDER BY id LIMIT ?",
        hunt_id, after, limit);
}
