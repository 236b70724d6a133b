#include "daemon/clusters/tallies.h"

#include "daemon/common/app/clock.h"

#define ADD_TO_TALLY                                                      \
    " ON CONFLICT DO UPDATE SET failures = failures + excluded.failures," \
    " rerun_failures = rerun_failures + excluded.rerun_failures"

void tallies_count(struct db *db, int64_t failure_id, int change)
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

/* The rows of hit_days for the signature ?1. Naming the tests keeps it from reading those of all others on a day. */
#define OWN_HITS                                                                                           \
    " signature_id = ?1 AND day IN (SELECT +value FROM tallies WHERE signature_id = ?1 AND facet = 'day')" \
    " AND test_id IN (SELECT +value FROM tallies WHERE signature_id = ?1 AND facet = 'test')"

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
}

void tallies_drop_empty(struct db *db, int64_t signature_id)
{
    db_exec(db, "DELETE FROM tallies WHERE signature_id = ? AND failures + rerun_failures = 0", signature_id);
}
