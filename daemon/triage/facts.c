#include "daemon/triage/facts.h"

#include "daemon/common/app/web_address.h"
#include "daemon/triage/sightings.h"
#include "daemon/views/failure_list.h"
#include "daemon/views/hunt.h"

enum { MAX_COUNTS_EACH = 8, MAX_LATEST = 5, MAX_HUNTS = 12 };

static json_t *example_of(struct db *db, const struct round *round, const char *id)
{
    return failure_for_people(db_row(
        db,
        "SELECT e.line AS signature, unzstd(e.excerpt) AS excerpt, s.fields AS \"fields:json\","
        " s.files AS \"files:json\", t.name AS test, r.job, r.url, f.platform, f.stress AS \"stress:json\","
        " coalesce(r.commit_id, o.commit_id) AS \"commit\" FROM failures f"
        " JOIN evidence e ON e.id = f.evidence_id JOIN signatures s ON s.id = f.signature_id"
        " LEFT JOIN tests t ON t.id = f.test_id LEFT JOIN reports r ON r.id = f.report_id"
        " LEFT JOIN observations o ON o.id = f.observation_id WHERE f.id = (SELECT f.id" SIGHTINGS
        " ORDER BY " SIGHTING_ON_BRANCH " DESC, " SIGHTING_UNSOUGHT
        " DESC, r.id IS NULL, s.failures DESC, f.created_at DESC, f.id DESC LIMIT 1)",
        id, round_branches(round)));
}

static json_t *counts_of(struct db *db, const char *id)
{
    return db_rows(
        db,
        "WITH seen AS MATERIALIZED (SELECT iif(r.pull_request, 'pull requests', iif(r.id, r.branch, 'nightly runs'))"
        "  AS branch, f.arch, f.stress, f.test_id, count(*) AS n" SIGHTINGS " AND " SIGHTING_UNSOUGHT
        "  GROUP BY 1, 2, 3, 4),"
        " sums (kind, name, failures) AS (SELECT 'branch', branch, sum(n) FROM seen GROUP BY 2"
        "  UNION ALL SELECT 'arch', arch, sum(n) FROM seen GROUP BY 2"
        "  UNION ALL SELECT 'scenario', (SELECT group_concat(value, ' ') FROM json_each(stress)), sum(n)"
        "   FROM seen GROUP BY 2"
        "  UNION ALL SELECT 'test', (SELECT name FROM tests WHERE id = test_id), sum(n) FROM seen GROUP BY 2)"
        " SELECT kind, name, failures, rivals FROM (SELECT *, count(*) OVER (PARTITION BY kind) AS rivals,"
        "  row_number() OVER (PARTITION BY kind ORDER BY failures DESC, name) AS place FROM sums)"
        " WHERE place <= ?2 ORDER BY place",
        id, MAX_COUNTS_EACH);
}

static void add_findings(json_t *facts, struct db *db, const char *id)
{
    json_t *hunts = db_rows(
        db,
        "SELECT h.id, h.goal IN ('reproduce', 'culprit') AS reproduces,"
        " h.goal = 'culprit' AND h.verdict IN ('culprit', 'range', 'no-change') AS blames"
        " FROM clusters c JOIN hunts h ON h.cluster_id = c.id WHERE c.current_id = ? AND h.state = 'finished'"
        " AND h.origin <> 'local' ORDER BY blames DESC, h.origin = 'nightly', h.id DESC LIMIT ?",
        id, MAX_HUNTS);
    json_t *rates = json_array();
    JSON_EACH (row, hunts) {
        json_t *hunt = hunt_view(db, json_get_int(row, "id", 0), NULL);
        rates_gather(rates, hunt);
        if (json_get_bool(row, "blames") && !json_object_get(facts, "blamer"))
            json_object_set(facts, "blamer", hunt);
        if (json_get_bool(row, "reproduces") && json_get_text(hunt, "command", NULL) &&
            !json_object_get(facts, "reproducer"))
            json_object_set(facts, "reproducer", hunt);
        json_decref(hunt);
    }
    json_object_set_new(facts, "rates", rates);
    json_decref(hunts);
}

json_t *facts_gather(struct db *db, const struct round *round, const char *cluster_id)
{
    json_t *total =
        db_row(db,
               "SELECT count(*) AS failures, date(min(f.created_at), 'unixepoch') AS first_seen,"
               " date(max(f.created_at), 'unixepoch') AS last_seen" SIGHTINGS " AND " SIGHTING_UNSOUGHT,
               cluster_id);
    json_t *latest = db_rows(db,
                             "SELECT DISTINCT r.job, r.url, r.commit_id AS \"commit\","
                             " date(f.created_at, 'unixepoch') AS day" SIGHTINGS
                             " AND r.url IS NOT NULL ORDER BY f.created_at DESC, f.id DESC LIMIT ?2",
                             cluster_id, MAX_LATEST);
    json_t *facts =
        json_pack("{s:s,s:o*,s:o*,s:o,s:o}", "id", cluster_id, "example", example_of(db, round, cluster_id),
                  "total", total, "counts", counts_of(db, cluster_id), "latest", latest);
    char *page = web_address_of_cluster(round->config, cluster_id);
    json_object_set_new(facts, "page", json_text(page));
    g_free(page);
    add_findings(facts, db, cluster_id);
    return facts;
}
