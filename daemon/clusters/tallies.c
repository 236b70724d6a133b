#include "daemon/clusters/tallies.h"

#include "daemon/common/app/clock.h"

#define ADD_TO_TALLY                                                      \
    " ON CONFLICT DO UPDATE SET failures = failures + excluded.failures," \
    " rerun_failures = rerun_failures + excluded.rerun_failures"

#define ADD_TO_PLACE ADD_TO_TALLY ", last_seen = max(last_seen, excluded.last_seen)"

/* What place_tallies and failing_branches keep of a failure. */
struct placed_failure {
    int64_t signature_id, seen_at;
    const char *branch; /* or NULL */
    const char *arch;
    bool hunted, on_branch;
};

static void count_place(struct db *db, const struct placed_failure *failure, const char *branch, int change)
{
    db_exec(
        db,
        "INSERT INTO place_tallies (branch, arch, signature_id, failures, rerun_failures, last_seen, days)"
        " VALUES (?1, ?2, ?3, ?4, ?5, iif(?4 > 0, ?6, 0), iif(?4, json_object('' || ?7, ?4), '{}'))" ADD_TO_PLACE
        ", days = json_patch(days, json_object('' || ?7, nullif(coalesce(days ->> ('$.' || ?7), 0) + ?4, 0)))",
        branch, failure->arch, failure->signature_id, failure->hunted ? 0 : change,
        failure->hunted ? change : 0, failure->seen_at, failure->seen_at / SECONDS_PER_DAY);
    if (change > 0)
        return;
    /* The time of the failure before is not at hand, but its day is. */
    db_exec(
        db,
        "UPDATE place_tallies SET last_seen = coalesce(min(last_seen, (SELECT max(key + 1) * ?4 - 1 FROM json_each(days))), 0)"
        " WHERE branch = ?1 AND arch = ?2 AND signature_id = ?3",
        branch, failure->arch, failure->signature_id, SECONDS_PER_DAY);
    db_exec(db,
            "DELETE FROM place_tallies WHERE branch = ? AND arch = ? AND signature_id = ?"
            " AND failures <= 0 AND rerun_failures <= 0",
            branch, failure->arch, failure->signature_id);
}

static void count_places(struct db *db, const struct placed_failure *failure, int change)
{
    count_place(db, failure, "", change);
    if (failure->branch)
        count_place(db, failure, failure->branch, change);
    if (failure->branch && failure->on_branch)
        db_exec(
            db,
            "INSERT INTO failing_branches (project_id, name, last_day) SELECT project_id, ?2, ?3 FROM signatures"
            " WHERE id = ?1 ON CONFLICT DO UPDATE SET last_day = ?3 WHERE last_day < ?3",
            failure->signature_id, failure->branch, failure->seen_at / SECONDS_PER_DAY);
}

void tallies_count(struct db *db, int64_t failure_id, int change)
{
    struct db_result *row =
        db_query(db,
                 "SELECT f.signature_id, f.created_at, nullif(iif(r.id, r.branch, " NIGHTS_BRANCH
                 "), ''), coalesce(f.arch, ''), " WAS_HUNTED
                 ", f.on_branch FROM failures f LEFT JOIN reports r ON r.id = f.report_id WHERE f.id = ?",
                 failure_id);
    struct placed_failure failure = {0};
    if (db_next(row, &failure.signature_id, &failure.seen_at, &failure.branch, &failure.arch, &failure.hunted,
                &failure.on_branch))
        count_places(db, &failure, change);
    db_exec(db,
            "INSERT INTO tallies (signature_id, facet, value, failures, rerun_failures)"
            " SELECT f.signature_id, column1, CASE column1 WHEN 'arch' THEN f.arch WHEN 'branch' THEN ?4"
            "  WHEN 'day' THEN iif(" WAS_HUNTED ", NULL, f.created_at / ?3) WHEN 'test' THEN f.test_id"
            "  WHEN 'origin' THEN iif(r.id IS NULL AND f.on_branch, 'nightly', NULL)"
            "  WHEN 'scenario' THEN iif(" WAS_HUNTED
            ", NULL, json_array(f.arch, json(f.stress))) END AS value,"
            " iif(" WAS_HUNTED ", 0, ?2), iif(" WAS_HUNTED ", ?2, 0)"
            " FROM (VALUES ('arch'), ('branch'), ('day'), ('origin'), ('scenario'), ('test'))"
            " CROSS JOIN failures f LEFT JOIN reports r ON r.id = f.report_id"
            " WHERE f.id = ?1 AND value IS NOT NULL" ADD_TO_TALLY,
            failure_id, change, SECONDS_PER_DAY, failure.branch);
    db_result_free(row);
    db_exec(
        db,
        "INSERT INTO hit_days (day, test_id, platform, branch, signature_id, hits)"
        " SELECT r.created_at / ?3, f.test_id, coalesce(r.platform, ''), coalesce(r.branch, ''), f.signature_id, ?2 FROM failures f"
        " JOIN reports r ON r.id = f.report_id WHERE f.id = ?1 AND f.test_id IS NOT NULL AND NOT r.pull_request"
        " ON CONFLICT DO UPDATE SET hits = hits + excluded.hits",
        failure_id, change, SECONDS_PER_DAY);
}

/* The rows of hit_days for the signature ?1. Naming the tests keeps it from reading those of all others on a day. */
#define OWN_HITS                                                                                           \
    " signature_id = ?1 AND day IN (SELECT +value FROM tallies WHERE signature_id = ?1 AND facet = 'day')" \
    " AND test_id IN (SELECT +value FROM tallies WHERE signature_id = ?1 AND facet = 'test')"

#define OWN_PLACES \
    " branch IN (" TALLIED("?1", "branch") ") AND arch IN (" TALLIED("?1", "arch") ") AND signature_id = ?1"

void tallies_transfer(struct db *db, int64_t from_id, int64_t to_id)
{
    db_exec(
        db,
        "INSERT INTO place_tallies (branch, arch, signature_id, failures, rerun_failures, last_seen, days)"
        " SELECT branch, arch, ?2, failures, rerun_failures, last_seen, days FROM place_tallies WHERE" OWN_PLACES
            ADD_TO_PLACE
        ", days = json_patch(days, (SELECT json_group_object(key, value + coalesce(days ->> ('$.' || key), 0))"
        "  FROM json_each(excluded.days)))",
        from_id, to_id);
    db_exec(db, "DELETE FROM place_tallies WHERE" OWN_PLACES, from_id);
    db_exec(db,
            "INSERT INTO hit_days (day, test_id, platform, branch, signature_id, hits)"
            " SELECT day, test_id, platform, branch, ?2, hits FROM hit_days WHERE" OWN_HITS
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
