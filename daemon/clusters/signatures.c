#include "daemon/clusters/signatures.h"

#include "daemon/clusters/clusters.h"
#include "daemon/clusters/tallies.h"
#include "daemon/common/app/clock.h"
#include "daemon/common/app/events.h"

static const char *const upgrade_names[] = {"due", "skipped", "done", NULL};

int64_t signature_find(struct db *db, int64_t project_id, const char *key)
{
    return db_int(db, "SELECT id FROM signatures WHERE project_id = ? AND key = ?", project_id, key);
}

int64_t signature_meet(struct db *db, int64_t project_id, const char *key)
{
    struct db_result *row = db_query(
        db, "SELECT id, upgrade IS 'done' FROM signatures WHERE project_id = ? AND key = ?", project_id, key);
    int64_t id = 0;
    bool done = false;
    db_next(row, &id, &done);
    db_result_free(row);
    if (done)
        signature_set_upgrade(db, id, UPGRADE_NONE);
    return id;
}

int64_t signature_intern(struct db *db, int64_t project_id, const struct failure *failure, int64_t seen_at)
{
    int64_t id = signature_find(db, project_id, failure->key);
    return id ? id : signature_create(db, project_id, failure, seen_at, 0, NULL);
}

int64_t signature_create(struct db *db, int64_t project_id, const struct failure *failure, int64_t seen_at,
                         int64_t kin_id, const char *by)
{
    char *cluster_id = cluster_create(db, project_id, failure->key);
    int64_t id =
        db_insert(db,
                  "INSERT INTO signatures (project_id, key, home_id, cluster_id, kind, line, fields, files,"
                  " infrastructure, weak, first_seen)"
                  " VALUES (?, ?, ?3, ?3, ?, ?, coalesce(?, '{}'), coalesce(?, '[]'), ?, ?, ?)",
                  project_id, failure->key, cluster_id, failure->kind, failure->line, failure->fields,
                  failure->files, failure->infrastructure, failure->weak, seen_at);
    db_exec(db,
            "INSERT INTO signature_words (rowid, text)"
            " VALUES (?, printf('%s %s %s %s', ?, ?, (SELECT group_concat(atom, ' ') FROM json_tree(?)), ?))",
            id, failure->line, failure->test, failure->fields, failure->excerpt);
    char *into = kin_id ? db_text(db, "SELECT cluster_id FROM signatures WHERE id = ?", kin_id) : NULL;
    if (into) {
        cluster_make_alias(db, cluster_id, into);
        signatures_follow_homes(db, cluster_id);
        events_append(db, project_id, into, "merged",
                      json_pack("{s:s,s:s,s:s}", "from", cluster_id, "into", into, "by", by));
    } else {
        events_append(db, project_id, cluster_id, "cluster-created",
                      json_pack("{s:s}", "signature", failure->line));
    }
    g_free(into);
    g_free(cluster_id);
    return id;
}

void signature_redefine(struct db *db, int64_t id, const struct failure *sample)
{
    db_exec(db,
            "UPDATE signatures SET key = ?, kind = ?, fields = coalesce(?, '{}'), files = coalesce(?, '[]'),"
            " infrastructure = ?, weak = ? WHERE id = ?",
            sample->key, sample->kind, sample->fields, sample->files, sample->infrastructure, sample->weak,
            id);
}

void signature_set_key(struct db *db, int64_t id, const char *key)
{
    db_exec(db, "UPDATE OR IGNORE signatures SET key = ? WHERE id = ?", key, id);
}

void signature_refresh_line(struct db *db, int64_t id)
{
    db_exec(db,
            "UPDATE signatures SET line = (SELECT min(e.line) FROM failures f"
            " JOIN evidence e ON e.id = f.evidence_id WHERE f.signature_id = ?1) WHERE id = ?1",
            id);
}

void signature_move_home(struct db *db, int64_t id, const char *home_id)
{
    char *old = db_text(db, "SELECT home_id FROM signatures WHERE id = ?", id);
    if (old && g_strcmp0(old, home_id) != 0) {
        cluster_follow(db, old, home_id);
        db_exec(db, "UPDATE signatures SET home_id = ? WHERE id = ?", home_id, id);
    }
    g_free(old);
}

void signatures_follow_homes(struct db *db, const char *cluster_id)
{
    db_exec(db,
            "UPDATE signatures SET cluster_id = (SELECT current_id FROM clusters WHERE id = home_id)"
            " WHERE cluster_id = ?",
            cluster_id);
}

void signature_delete(struct db *db, int64_t id)
{
    db_exec(db, "DELETE FROM signatures WHERE id = ?", id);
}

void signatures_mark_due(struct db *db)
{
    db_exec(db, "UPDATE signatures SET upgrade = 'due'");
}

void signature_set_upgrade(struct db *db, int64_t id, enum signature_upgrade state)
{
    db_exec(db, "UPDATE signatures SET upgrade = ? WHERE id = ?",
            state == UPGRADE_NONE ? NULL : upgrade_names[state], id);
}

enum signature_upgrade signature_upgrade_state(struct db *db, int64_t id)
{
    enum signature_upgrade state = UPGRADE_NONE;
    struct db_result *row =
        db_query(db, "SELECT upgrade FROM signatures WHERE id = ? AND upgrade IS NOT NULL", id);
    db_next(row, DB_ENUM(&state, upgrade_names));
    db_result_free(row);
    return state;
}

bool signatures_any_inherited(struct db *db, int64_t project_id)
{
    return db_int(
        db, "SELECT 1 FROM signatures WHERE upgrade IN ('due', 'skipped', 'done') AND project_id = ? LIMIT 1",
        project_id);
}

void signature_count(struct db *db, int64_t failure_id)
{
    tallies_count(db, failure_id, 1);
    int64_t signature_id = 0, test_id = 0, seen_at = 0;
    const char *line = NULL;
    bool hunted = false;
    struct db_result *row =
        db_query(db,
                 "SELECT signature_id, test_id, created_at, e.line, " WAS_HUNTED " FROM failures f"
                 " JOIN evidence e ON e.id = f.evidence_id WHERE f.id = ?",
                 failure_id);
    db_next(row, &signature_id, &test_id, &seen_at, &line, &hunted);
    int64_t day = seen_at / SECONDS_PER_DAY;
    /* The line that sorts first is shown, so that the order of arrival does not matter. */
    db_exec(db,
            "UPDATE signatures SET failures = failures + ?2, rerun_failures = rerun_failures + 1 - ?2,"
            " first_seen = min(first_seen, ?3), line = min(line, ?4),"
            " last_seen = iif(?2, max(coalesce(last_seen, 0), ?3), last_seen),"
            " last_hunted = iif(?2, last_hunted, max(coalesce(last_hunted, 0), ?3)),"
            " impact = iif(?2, max(impact, ?5) + ln(1 + exp(-abs(impact - ?5))), impact),"
            " main_test_id = iif(?6 AND main_test_id IS NOT ?6, (SELECT value FROM tallies t"
            "  WHERE t.signature_id = ?1 AND facet = 'test' AND value IN (?6, +main_test_id)"
            "  ORDER BY t.failures DESC, t.rerun_failures DESC), main_test_id) WHERE id = ?1",
            signature_id, !hunted, seen_at, line, (double)day * IMPACT_DECAY_PER_DAY, test_id);
    db_result_free(row);
}

void signature_uncount(struct db *db, int64_t failure_id)
{
    tallies_count(db, failure_id, -1);
    db_exec(db,
            "UPDATE signatures SET failures = failures - 1 + " WAS_HUNTED ","
            " rerun_failures = rerun_failures - " WAS_HUNTED " FROM failures f"
            " WHERE f.id = ? AND signatures.id = f.signature_id",
            failure_id);
}

void signature_transfer_counts(struct db *db, int64_t from_id, int64_t to_id)
{
    /* Only a test that gains failures can overtake the main one. */
    db_exec(
        db,
        "UPDATE signatures AS s SET failures = s.failures + old.failures,"
        " rerun_failures = s.rerun_failures + old.rerun_failures, first_seen = min(s.first_seen, old.first_seen),"
        " last_seen = coalesce(max(s.last_seen, old.last_seen), s.last_seen, old.last_seen),"
        " last_hunted = coalesce(max(s.last_hunted, old.last_hunted), s.last_hunted, old.last_hunted),"
        " impact = iif(old.failures, max(s.impact, old.impact) + ln(1 + exp(-abs(s.impact - old.impact))), s.impact),"
        " line = min(s.line, coalesce((SELECT min(e.line) FROM failures f JOIN evidence e ON e.id = f.evidence_id"
        "  WHERE f.signature_id = ?1), s.line)),"
        " main_test_id = (SELECT value FROM tallies t WHERE t.signature_id IN (?1, ?2) AND facet = 'test' AND value IN"
        "  (SELECT value FROM tallies WHERE signature_id = ?1 AND facet = 'test' UNION ALL SELECT +s.main_test_id)"
        "  GROUP BY value ORDER BY sum(t.failures) DESC, sum(t.rerun_failures) DESC, value)"
        " FROM signatures old WHERE old.id = ?1 AND s.id = ?2",
        from_id, to_id);
    tallies_transfer(db, from_id, to_id);
}

/* Works out the impact and the main test from the tallies. */
static void update_impact(struct db *db, int64_t signature_id)
{
    tallies_drop_empty(db, signature_id);
    db_exec(
        db,
        "WITH days AS (SELECT value AS day, failures FROM tallies WHERE signature_id = ?1 AND facet = 'day'),"
        " span AS (SELECT max(day) AS last FROM days) UPDATE signatures SET"
        " impact = coalesce(span.last * ?2 + (SELECT ln(sum(failures * exp((day - span.last) * ?2))) FROM days), 0),"
        " main_test_id = (SELECT value FROM tallies t WHERE t.signature_id = ?1 AND facet = 'test'"
        "  ORDER BY t.failures DESC, t.rerun_failures DESC) FROM span WHERE id = ?1",
        signature_id, IMPACT_DECAY_PER_DAY);
}

void signature_retract(struct db *db, int64_t failure_id)
{
    signature_uncount(db, failure_id);
    update_impact(db, db_int(db, "SELECT signature_id FROM failures WHERE id = ?", failure_id));
}

void signature_recount(struct db *db, int64_t signature_id)
{
    update_impact(db, signature_id);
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

void signatures_scrub(struct db *db, const struct db_filter *text, const struct db_filter *json)
{
    db_filter_column(db, "signatures", "line", text);
    db_filter_column(db, "signatures", "fields", json);
    db_filter_column(db, "signatures", "files", json);
}

void signatures_index_again(struct db *db)
{
    db_exec(db, "INSERT INTO signature_words (signature_words) VALUES ('delete-all')");
    db_exec(
        db,
        "INSERT INTO signature_words (rowid, text) SELECT s.id, printf('%s %s %s %s', s.line, t.name,"
        " (SELECT group_concat(atom, ' ') FROM json_tree(s.fields)), unzstd(e.excerpt))"
        " FROM signatures s LEFT JOIN failures f ON f.id = (SELECT min(id) FROM failures WHERE signature_id = s.id)"
        " LEFT JOIN evidence e ON e.id = f.evidence_id LEFT JOIN tests t ON t.id = coalesce(f.test_id, s.main_test_id)");
}
