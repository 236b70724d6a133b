#include "daemon/triage/facts.h"

#include "daemon/common/app/web_address.h"
#include "daemon/views/cluster.h"
#include "daemon/views/hunt.h"

enum { MAX_COUNTS_EACH = 8, MAX_LATEST = 5, MAX_HUNTS = 12 };

static const char *const count_kind_names[] = {"test", "branch", "arch", "scenario", NULL};

static const struct field context_fields[] = FIELDS(struct run_context, job, url, commit, platform, stress);

static const struct field part_fields[] = FIELDS(struct signature_parts, expression, message, type, frames);

static const struct field example_fields[] = FIELDS(struct typical_failure, signature, excerpt, test, package,
                                                    files, NESTED(parts, part_fields, .key = "fields"));

static json_t *query_example(struct db *db, const struct sync *sync, const char *id)
{
    return failure_for_people(db_row(
        db,
        "SELECT e.line AS signature, unzstd(e.excerpt) AS excerpt, s.fields AS \"fields:json\","
        " s.files AS \"files:json\", t.name AS test, f.package, r.job, r.url, f.platform, f.stress AS \"stress:json\","
        " coalesce(r.commit_id, o.commit_id) AS \"commit\" FROM failures f"
        " JOIN evidence e ON e.id = f.evidence_id JOIN signatures s ON s.id = f.signature_id"
        " LEFT JOIN tests t ON t.id = f.test_id LEFT JOIN reports r ON r.id = f.report_id"
        " LEFT JOIN observations o ON o.id = f.observation_id WHERE f.id = (SELECT f.id" SIGHTINGS
        " ORDER BY " SIGHTING_ON_BRANCH " DESC, " SIGHTING_UNSOUGHT
        " DESC, r.id IS NULL, s.failures DESC, f.created_at DESC, f.id DESC LIMIT 1)",
        id, sync->branches));
}

static void add_counts(struct facts *facts, struct db *db)
{
    facts->count_rows = db_query(
        db,
        "WITH seen AS MATERIALIZED (SELECT iif(r.pull_request, 'pull requests', iif(r.id, r.branch, 'nightly runs'))"
        "  AS branch, f.arch, f.stress, f.test_id, count(*) AS n" SIGHTINGS " AND " SIGHTING_UNSOUGHT
        "  GROUP BY 1, 2, 3, 4),"
        " sums (kind, name, failures) AS (SELECT 'branch', branch, sum(n) FROM seen GROUP BY 2"
        "  UNION ALL SELECT 'arch', arch, sum(n) FROM seen GROUP BY 2"
        "  UNION ALL SELECT 'scenario', (SELECT group_concat(value, ' ') FROM json_each(stress)), sum(n)"
        "   FROM seen GROUP BY 2"
        "  UNION ALL SELECT 'test', (SELECT name FROM tests WHERE id = test_id), sum(n) FROM seen GROUP BY 2)"
        " SELECT kind, name, failures, names FROM (SELECT *, count(*) OVER (PARTITION BY kind) AS names,"
        "  row_number() OVER (PARTITION BY kind ORDER BY failures DESC, name) AS place FROM sums)"
        " WHERE place <= ?2 ORDER BY place",
        facts->id, MAX_COUNTS_EACH);
    struct failure_count count;
    while (db_next(facts->count_rows, DB_ENUM(&count.kind, count_kind_names), &count.name, &count.failures,
                   &count.names))
        g_array_append_val(facts->counts, count);
}

static void add_latest(struct facts *facts, struct db *db)
{
    facts->latest_rows =
        db_query(db,
                 "SELECT DISTINCT r.job, r.url, r.commit_id, date(f.created_at, 'unixepoch')" SIGHTINGS
                 " AND r.url IS NOT NULL ORDER BY f.created_at DESC, f.id DESC LIMIT ?2",
                 facts->id, MAX_LATEST);
    struct recent_failure recent = {0};
    while (db_next(facts->latest_rows, &recent.context.job, &recent.context.url, &recent.context.commit,
                   &recent.day))
        g_array_append_val(facts->latest, recent);
}

static void add_hunts(struct facts *facts, struct db *db)
{
    struct db_result *rows = db_query(
        db,
        "SELECT h.id, h.goal IN ('reproduce', 'culprit') AS reproduces,"
        " h.goal = 'culprit' AND h.verdict IN ('culprit', 'range', 'no-change') AS blames"
        " FROM clusters c JOIN hunts h ON h.cluster_id = c.id WHERE c.current_id = ? AND h.state = 'finished'"
        " AND h.origin <> 'local' ORDER BY blames DESC, h.origin = 'nightly', h.id DESC LIMIT ?",
        facts->id, MAX_HUNTS);
    bool reproduces, blames;
    for (int64_t id; db_next(rows, &id, &reproduces, &blames);) {
        json_t *view = hunt_view(db, id, NULL);
        json_array_append_new(facts->hunt_views, view);
        rates_gather(facts->rates, view);
        struct hunt_view hunt = hunt_view_decode(view);
        if (blames && !facts->blamer.hunt.id)
            facts->blamer = hunt;
        if (reproduces && hunt.command && !facts->reproducer.hunt.id)
            facts->reproducer = hunt;
    }
    db_result_free(rows);
}

void facts_gather(struct facts *out, struct db *db, const struct sync *sync, const char *cluster_id)
{
    *out = (struct facts){
        .id = cluster_id,
        .page = web_address_of_cluster(sync->config, cluster_id),
        .example = {.signature = "", .excerpt = ""},
        .counts = g_array_new(FALSE, FALSE, sizeof(struct failure_count)),
        .latest = g_array_new(FALSE, FALSE, sizeof(struct recent_failure)),
        .rates = json_array(),
        .hunt_views = json_array(),
        .example_row = query_example(db, sync, cluster_id),
    };
    record_decode(&out->example, example_fields, out->example_row);
    record_decode(&out->example.context, context_fields, out->example_row);
    out->total_row = db_query(
        db,
        "SELECT count(*), date(min(f.created_at), 'unixepoch'), date(max(f.created_at), 'unixepoch')" SIGHTINGS
        " AND " SIGHTING_UNSOUGHT,
        cluster_id);
    db_next(out->total_row, &out->failures, &out->first_day, &out->last_day);
    add_counts(out, db);
    add_latest(out, db);
    add_hunts(out, db);
}

void facts_clear(struct facts *facts)
{
    g_free(facts->page);
    g_array_unref(facts->counts);
    g_array_unref(facts->latest);
    json_decref(facts->hunt_views);
    json_decref(facts->rates);
    json_decref(facts->example_row);
    db_result_free(facts->total_row);
    db_result_free(facts->count_rows);
    db_result_free(facts->latest_rows);
}
