#include "daemon/views/digest.h"

#include <time.h>

#include "core/rate.h"

/* The usual rate comes from this many periods before the digest's own. */
enum { BASELINE_PERIODS = 7, LEAST_WORSE_FAILURES = 3 };
enum { MAX_ENTRIES = 20 };

/* The rows x, which have a cluster_id, with their clusters. ?1 is the project, and ?2 the start. */
#define SELECT_CLUSTER                                                                \
    "SELECT c.current_id AS cluster, p.name AS project, (SELECT line FROM signatures" \
    " WHERE cluster_id = c.current_id ORDER BY failures DESC, line) AS signature, "
#define JOIN_CLUSTER                                                                         \
    " x CROSS JOIN clusters c ON c.id = x.cluster_id JOIN projects p ON p.id = c.project_id" \
    " WHERE (?1 IS NULL OR p.name = ?1) AND NOT c.muted"
/* The fleet's hunts that are running or have ended since ?2. */
#define FROM_FLEET_HUNTS                                                                             \
    " FROM (SELECT * FROM hunts INDEXED BY hunts_on_request WHERE origin IN ('person', 'automatic')" \
    " AND coalesce(ended_at, 1e18) >= ?2)" JOIN_CLUSTER

/* Each cluster's failures on the branches since ?2. */
#define WITH_RECENT                                                                      \
    "WITH recent AS MATERIALIZED (SELECT s.cluster_id, sum(n) AS failures FROM"          \
    " (SELECT signature_id, count(*) AS n FROM failures INDEXED BY failures_on_branches" \
    "  WHERE on_branch AND created_at >= ?2 GROUP BY 1) JOIN signatures s ON s.id = signature_id GROUP BY 1)"

static json_t *new_clusters(struct db *db, const char *project, int64_t since)
{
    return db_rows(
        db,
        WITH_RECENT SELECT_CLUSTER
        "failures FROM recent" JOIN_CLUSTER " AND NOT EXISTS"
        " (SELECT 1 FROM signatures s JOIN failures f INDEXED BY failures_by_signature ON f.signature_id = s.id"
        "  WHERE s.cluster_id = x.cluster_id AND s.first_seen < ?2 AND f.on_branch AND f.created_at < ?2)"
        " ORDER BY failures DESC",
        project, since);
}

/* How much testing there was, so that a busy day does not look like a bad one: reports, and nights' runs. */
static int64_t exposure(struct db *db, const char *project, int64_t from, int64_t to)
{
    return db_int(db,
                  "SELECT (SELECT count(*) FROM reports WHERE project_id = p.id AND NOT pull_request"
                  "  AND created_at >= ?2 AND created_at < ?3) + (SELECT coalesce(sum(runs), 0) FROM hunts"
                  "  WHERE project_id = p.id AND origin = 'nightly' AND created_at >= ?2 AND created_at < ?3)"
                  " FROM projects p WHERE p.name = ?1",
                  project, from, to);
}

static bool is_worse(json_t *row, const json_t *exposures)
{
    int64_t now = json_get_int(row, "failures", 0), before = json_get_int(row, "failures_before", 0);
    double share = json_get_real(exposures, json_get_text(row, "project", ""), 1);
    /* If nothing had changed, this period's share of the failures would be its share of the testing. A cluster is
 * worse if even the low end of its interval means twice the earlier rate. */
    return rate_of(now, now + before).low > 2 * share / (1 + share);
}

static json_t *worse_clusters(struct db *db, const char *project, int64_t since)
{
    int64_t start = since - BASELINE_PERIODS * (time(NULL) - since);
    json_t *rows = db_rows(
        db,
        WITH_RECENT
        ", often AS MATERIALIZED (SELECT * FROM recent WHERE failures >= ?4"
        "  AND EXISTS (SELECT 1 FROM signatures WHERE cluster_id = recent.cluster_id AND first_seen < ?2)),"
        " earlier AS MATERIALIZED (SELECT s.cluster_id, sum(n) AS failures_before FROM"
        "  (SELECT signature_id, count(*) AS n FROM failures INDEXED BY failures_on_branches"
        "   WHERE on_branch AND created_at >= ?3 AND created_at < ?2"
        "   AND +signature_id IN (SELECT id FROM often JOIN signatures USING (cluster_id)) GROUP BY 1)"
        "  JOIN signatures s ON s.id = signature_id GROUP BY 1) " SELECT_CLUSTER
        "failures, coalesce(failures_before, 0) AS failures_before"
        " FROM (SELECT * FROM often LEFT JOIN earlier USING (cluster_id))" JOIN_CLUSTER
        " ORDER BY failures DESC",
        project, since, start, LEAST_WORSE_FAILURES);
    json_t *worse = json_array(), *shares = json_object();
    JSON_EACH (row, rows) {
        const char *name = json_get_text(row, "project", "");
        if (!json_object_get(shares, name))
            json_object_set_new(shares, name,
                                json_real((double)exposure(db, name, since, INT64_MAX) /
                                          (double)MAX(1, exposure(db, name, start, INT64_MAX))));
        if (is_worse(row, shares))
            json_array_append(worse, row);
    }
    json_decref(shares);
    json_decref(rows);
    return worse;
}

#define IS_FIXED "EXISTS (SELECT 1 FROM cluster_marks WHERE cluster_id = c.current_id AND state = 'fixed')"

/* Those whose first failure after a verified fix came since ?2, and those whose issue the triage bot opened again. */
static json_t *returned_clusters(struct db *db, const char *project, int64_t since)
{
    return db_rows(
        db,
        "WITH fixes AS MATERIALIZED (SELECT c.current_id AS cluster_id, max(h.ended_at) AS fixed_at FROM hunts h"
        "  CROSS JOIN clusters c ON c.id = h.cluster_id WHERE h.verdict = 'fixed' GROUP BY 1),"
        " back AS (SELECT cluster_id FROM fixes WHERE ?2 <= (SELECT min((SELECT created_at FROM failures"
        "   WHERE signature_id = s.id AND created_at > fixed_at AND +on_branch ORDER BY created_at))"
        "   FROM signatures s WHERE s.cluster_id = fixes.cluster_id)"
        "  UNION SELECT cluster_id FROM events WHERE kind = 'came-back' AND created_at >= ?2) " SELECT_CLUSTER
        "(SELECT count(*) FROM signatures s CROSS JOIN failures f ON f.signature_id = s.id"
        " WHERE s.cluster_id = c.current_id AND f.created_at >= ?2 AND +f.on_branch) AS failures FROM back" JOIN_CLUSTER
        " AND NOT " IS_FIXED " GROUP BY 1 ORDER BY failures DESC",
        project, since);
}

/* Those that failed, or that finished fewer than half of their cells. */
static json_t *poor_nights(struct db *db, const char *project, int64_t since)
{
    return db_rows(
        db,
        "SELECT n.id AS night, p.name AS project, count(c.id) AS cells,"
        " count(*) FILTER (WHERE h.state = 'finished' AND h.verdict IS NOT 'untestable') AS finished,"
        " coalesce(max(iif(h.verdict = 'untestable', 'the build or the test could not run', NULL)),"
        "  max(nullif(coalesce(c.note, h.note), coalesce(n.note, ''))), n.note) AS note"
        " FROM nights n CROSS JOIN projects p ON p.id = n.project_id LEFT JOIN night_cells c ON c.night_id = n.id"
        " LEFT JOIN hunts h ON h.id = c.hunt_id WHERE (?1 IS NULL OR p.name = ?1) AND n.ended_at >= ?2"
        " GROUP BY n.id HAVING n.state = 'failed' OR 2 * finished < cells ORDER BY n.id DESC",
        project, since);
}

/* Takes entries. */
static void add_section(json_t *digest, const char *name, json_t *entries)
{
    size_t count = json_array_size(entries);
    if (count > MAX_ENTRIES)
        json_object_set_new(json_object_get(digest, "omitted"), name,
                            json_integer((json_int_t)count - MAX_ENTRIES));
    while (count > MAX_ENTRIES)
        json_array_remove(entries, --count);
    json_object_set_new(digest, name, entries);
}

json_t *digest_view(struct db *db, const char *project, int64_t since)
{
    json_t *culprits = db_rows(
        db,
        SELECT_CLUSTER "x.id AS hunt, culprit, confidence" FROM_FLEET_HUNTS
                       " AND ended_at >= ?2 AND goal = 'culprit' AND culprit IS NOT NULL ORDER BY x.id",
        project, since);
    json_t *fixed =
        db_rows(db,
                SELECT_CLUSTER "max(x.id) AS hunt, spec ->> 'new' AS \"commit\"" FROM_FLEET_HUNTS
                               " AND ended_at >= ?2 AND verdict = 'fixed' AND " IS_FIXED " GROUP BY 1",
                project, since);
    json_t *capped = db_rows(db,
                             SELECT_CLUSTER "max(x.created_at) AS capped_at FROM events" JOIN_CLUSTER
                                            " AND kind = 'issue-capped' AND x.created_at >= ?2 GROUP BY 1",
                             project, since);
    json_t *stalled = db_rows(
        db,
        SELECT_CLUSTER "x.id AS hunt, platform, coalesce(note, verdict) AS note" FROM_FLEET_HUNTS
                       " AND (state = 'running' AND note IS NOT NULL OR ended_at >= ?2 AND"
                       "  (state = 'failed' OR verdict IN ('inconclusive', 'untestable'))) ORDER BY x.id",
        project, since);
    json_t *digest = json_pack("{s:I,s:{}}", "since", (json_int_t)since, "omitted");
    add_section(digest, "back", returned_clusters(db, project, since));
    add_section(digest, "nights", poor_nights(db, project, since));
    add_section(digest, "new", new_clusters(db, project, since));
    add_section(digest, "worse", worse_clusters(db, project, since));
    add_section(digest, "stalled", stalled);
    add_section(digest, "capped", capped);
    add_section(digest, "culprits", culprits);
    add_section(digest, "fixed", fixed);
    return digest;
}
