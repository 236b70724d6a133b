#include "daemon/clusters/tallies.h"

#include "daemon/common/app/clock.h"

/* Whether a hunt went looking for the failure f, which neither CI nor a night does. */
#define WAS_HUNTED "(f.report_id IS NULL AND NOT f.on_branch)"

#define ADD_TO_TALLY                                                      \
    " ON CONFLICT DO UPDATE SET failures = failures + excluded.failures," \
    " rerun_failures = rerun_failures + excluded.rerun_failures"

static void count(struct db *db, int64_t failure_id, int change)
{
    db_exec(
        db,
        "INSERT INTO tallies (signature_id, facet, value, failures, rerun_failures)"
        " SELECT f.signature_id, column1, CASE column1 WHEN 'arch' THEN f.arch WHEN 'branch' THEN r.branch"
        "  WHEN 'day' THEN iif(" WAS_HUNTED ", NULL, f.created_at / ?3) WHEN 'test' THEN f.test_id"
        "  WHEN 'origin' THEN iif(r.id IS NULL AND f.on_branch, 'nightly', NULL)"
        "  WHEN 'scenario' THEN iif(" WAS_HUNTED ", NULL, json_array(f.arch, json(f.stress))) END AS value,"
        " iif(" WAS_HUNTED ", 0, ?2), iif(" WAS_HUNTED ", ?2, 0)"
        " FROM (VALUES ('arch'), ('branch'), ('day'), ('origin'), ('scenario'), ('test'))"
        " CROSS JOIN failures f LEFT JOIN reports r ON r.id = f.report_id"
        " WHERE f.id = ?1 AND value IS NOT NULL" ADD_TO_TALLY,
        failure_id, change, SECONDS_PER_DAY);
    db_exec(
        db,
        "INSERT INTO hit_days (day, test_id, platform, signature_id, hits)"
        " SELECT r.created_at / ?3, f.test_id, coalesce(r.platform, ''), f.signature_id, ?2 FROM failures f"
        " JOIN reports r ON r.id = f.report_id WHERE f.id = ?1 AND f.test_id IS NOT NULL AND NOT r.pull_request"
        " ON CONFLICT DO UPDATE SET hits = hits + excluded.hits",
        failure_id, change, SECONDS_PER_DAY);
}

void tallies_add(struct db *db, int64_t failure_id)
{
    count(db, failure_id, 1);
    json_t *failure = db_row(db,
                             "SELECT signature_id, test_id, created_at, e.line, " WAS_HUNTED " AS hunted"
                             " FROM failures f"
                             " JOIN evidence e ON e.id = f.evidence_id WHERE f.id = ?",
                             failure_id);
    int64_t seen_at = json_get_int(failure, "created_at", 0), day = seen_at / SECONDS_PER_DAY;
    /* The least of the wordings stands for them all, whatever their order of arrival. */
    db_exec(db,
            "UPDATE signatures SET failures = failures + ?2, rerun_failures = rerun_failures + 1 - ?2,"
            " first_seen = min(first_seen, ?3), line = min(line, ?4),"
            " last_seen = iif(?2, max(coalesce(last_seen, 0), ?3), last_seen),"
            " last_hunted = iif(?2, last_hunted, max(coalesce(last_hunted, 0), ?3)),"
            " impact = iif(?2, max(impact, ?5) + ln(1 + exp(-abs(impact - ?5))), impact),"
            " main_test_id = iif(?6 AND main_test_id IS NOT ?6, (SELECT value FROM tallies t"
            "  WHERE t.signature_id = ?1 AND facet = 'test' AND value IN (?6, +main_test_id)"
            "  ORDER BY t.failures DESC, t.rerun_failures DESC), main_test_id) WHERE id = ?1",
            json_get_int(failure, "signature_id", 0), !json_get_bool(failure, "hunted"), seen_at,
            json_get_text(failure, "line", NULL), (double)day * IMPACT_DECAY_PER_DAY,
            json_get_int(failure, "test_id", 0));
    json_decref(failure);
}

void tallies_remove(struct db *db, int64_t failure_id)
{
    count(db, failure_id, -1);
    db_exec(db,
            "UPDATE signatures SET failures = failures - 1 + " WAS_HUNTED ","
            " rerun_failures = rerun_failures - " WAS_HUNTED " FROM failures f"
            " WHERE f.id = ? AND signatures.id = f.signature_id",
            failure_id);
}

/* The rows of hit_days for the signature ?1. */
#define OWN_HITS \
    " signature_id = ?1 AND day IN (SELECT +value FROM tallies WHERE signature_id = ?1 AND facet = 'day')"

void tallies_transfer(struct db *db, int64_t from_id, int64_t to_id)
{
    db_exec(db,
            "INSERT INTO hit_days (day, test_id, platform, signature_id, hits)"
            " SELECT day, test_id, platform, ?2, hits FROM hit_days WHERE" OWN_HITS
            " ON CONFLICT DO UPDATE SET hits = hits + excluded.hits",
            from_id, to_id);
    db_exec(db, "DELETE FROM hit_days WHERE" OWN_HITS, from_id);
    db_exec(
        db,
        "INSERT INTO tallies (signature_id, facet, value, failures, rerun_failures)"
        " SELECT ?2, facet, value, failures, rerun_failures FROM tallies WHERE signature_id = ?1" ADD_TO_TALLY,
        from_id, to_id);
    db_exec(db, "DELETE FROM tallies WHERE signature_id = ?", from_id);
    db_exec(
        db,
        "UPDATE signatures AS s SET failures = s.failures + old.failures,"
        " rerun_failures = s.rerun_failures + old.rerun_failures, first_seen = min(s.first_seen, old.first_seen),"
        " last_seen = coalesce(max(s.last_seen, old.last_seen), s.last_seen, old.last_seen),"
        " last_hunted = coalesce(max(s.last_hunted, old.last_hunted), s.last_hunted, old.last_hunted),"
        " impact = iif(old.failures, max(s.impact, old.impact) + ln(1 + exp(-abs(s.impact - old.impact))), s.impact),"
        " line = min(s.line, coalesce((SELECT min(e.line) FROM failures f JOIN evidence e ON e.id = f.evidence_id"
        "  WHERE f.signature_id = ?1), s.line)),"
        " main_test_id = (SELECT value FROM tallies t WHERE t.signature_id = ?2 AND facet = 'test'"
        "  ORDER BY t.failures DESC, t.rerun_failures DESC) FROM signatures old WHERE old.id = ?1 AND s.id = ?2",
        from_id, to_id);
}

/* Works out the impact and the main test from the tallies. */
static void weigh(struct db *db, int64_t signature_id)
{
    db_exec(db, "DELETE FROM tallies WHERE signature_id = ? AND failures + rerun_failures = 0", signature_id);
    db_exec(
        db,
        "WITH days AS (SELECT value AS day, failures FROM tallies WHERE signature_id = ?1 AND facet = 'day'),"
        " span AS (SELECT max(day) AS last FROM days) UPDATE signatures SET"
        " impact = coalesce(span.last * ?2 + (SELECT ln(sum(failures * exp((day - span.last) * ?2))) FROM days), 0),"
        " main_test_id = (SELECT value FROM tallies t WHERE t.signature_id = ?1 AND facet = 'test'"
        "  ORDER BY t.failures DESC, t.rerun_failures DESC) FROM span WHERE id = ?1",
        signature_id, IMPACT_DECAY_PER_DAY);
}

void tallies_forget(struct db *db, int64_t failure_id)
{
    tallies_remove(db, failure_id);
    weigh(db, db_int(db, "SELECT signature_id FROM failures WHERE id = ?", failure_id));
}

void tallies_settle(struct db *db, int64_t signature_id)
{
    weigh(db, signature_id);
    /* A day that has a tally but no failure left stands in for failures that were deleted. */
    db_exec(
        db,
        "WITH days AS (SELECT value AS day, failures FROM tallies WHERE signature_id = ?1 AND facet = 'day'),"
        " span AS (SELECT min(day) AS first, max(day) AS last FROM days),"
        " kept AS (SELECT min(f.created_at) AS first, min(e.line) AS line,"
        "  max(f.created_at) FILTER (WHERE NOT " WAS_HUNTED ") AS last,"
        "  max(f.created_at) FILTER (WHERE " WAS_HUNTED ") AS hunted"
        "  FROM failures f JOIN evidence e ON e.id = f.evidence_id WHERE f.signature_id = ?1)"
        " UPDATE signatures SET line = coalesce(kept.line, signatures.line),"
        " first_seen = CASE WHEN span.first < coalesce(kept.first / ?2, span.first + 1)"
        "  THEN max(first_seen, span.first * ?2) ELSE coalesce(kept.first, first_seen) END,"
        " last_seen = coalesce(kept.last, min(last_seen, (span.last + 1) * ?2 - 1)), last_hunted = kept.hunted"
        " FROM span, kept WHERE id = ?1",
        signature_id, SECONDS_PER_DAY);
}
