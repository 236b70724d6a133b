#include "daemon/intake/reports/repeats.h"

#include "core/signature/spelling.h"
#include "daemon/clusters/failures.h"
#include "daemon/intake/reports/pairing.h"
#include "daemon/intake/reports/results.h"

struct repeats {
    GArray *candidates; /* struct pair_candidate */
};

#define CANDIDATE_COLUMNS \
    "SELECT f.id, f.report_id, f.signature_id, f.test_id, f.sources, t.name, s.kind, s.weak"
#define CANDIDATE_JOINS " JOIN signatures s ON s.id = f.signature_id LEFT JOIN tests t ON t.id = f.test_id"

static void candidate_clear(void *data)
{
    struct pair_candidate *candidate = data;
    g_free(candidate->test);
    g_free(candidate->plain_test);
    g_free(candidate->kind);
}

/* Takes rows. */
static void add_candidates(GArray *candidates, struct db_result *rows, bool is_new)
{
    struct pair_candidate next = {.is_new = is_new};
    const char *test, *kind;
    int sources;
    while (db_next(rows, &next.id, &next.report_id, &next.signature_id, &next.test_id, &sources, &test, &kind,
                   &next.weak)) {
        next.test = g_strdup(test);
        next.plain_test = test ? spelling_plain(test) : NULL;
        next.sources = (unsigned)sources;
        next.kind = g_strdup(kind);
        g_array_append_val(candidates, next);
    }
    db_result_free(rows);
}

/* The job's failures that at least one of these sources has not yet reported. */
static struct db_result *earlier_rows(struct db *db, const struct job_files *job, unsigned sources)
{
    if (!job->key)
        return db_query(db,
                        CANDIDATE_COLUMNS
                        " FROM json_each(?1) CROSS JOIN failures f ON f.report_id = value" CANDIDATE_JOINS
                        " WHERE f.sources & ?2 <> ?2 ORDER BY f.id",
                        job->report_ids, sources);
    /* Naming each set of sources keeps a job's many files of one kind from reading each other. */
    return db_query(db,
                    CANDIDATE_COLUMNS
                    " FROM (VALUES (1), (2), (3), (4), (5), (6), (7), (8), (9), (10), (11), (12), (13), (14))"
                    " CROSS JOIN failures f"
                    "  ON f.job_key = ?1 AND f.sources = column1 AND f.created_at BETWEEN ?3 AND ?4"
                    " CROSS JOIN reports r ON r.id = f.report_id" CANDIDATE_JOINS
                    " WHERE column1 & ?2 <> ?2 AND coalesce(r.platform = ?5, 1)",
                    job->key, sources, job->from, job->until, job->platform);
}

struct repeats *repeats_begin(struct db *db, const struct job_files *job, const GPtrArray *failures)
{
    unsigned sources = 0;
    for (guint i = 0; i < failures->len; i++)
        sources |= ((const struct failure *)failures->pdata[i])->sources;
    if (!sources)
        return NULL;
    struct db_result *earlier = earlier_rows(db, job, sources);
    bool of_several_kinds = sources & (sources - 1);
    if (!db_result_size(earlier) && !of_several_kinds) {
        db_result_free(earlier);
        return NULL;
    }
    struct repeats *repeats = g_new(struct repeats, 1);
    repeats->candidates = g_array_new(FALSE, FALSE, sizeof(struct pair_candidate));
    g_array_set_clear_func(repeats->candidates, candidate_clear);
    add_candidates(repeats->candidates, earlier, false);
    return repeats;
}

json_t *repeats_earlier_results(struct db *db, const struct job_files *job, unsigned sources)
{
    unsigned kind = sources & (SOURCE_RESULTS | SOURCE_STREAM);
    if (!job->key || !kind)
        return NULL;
    return db_rows(
        db,
        "SELECT id, created_at FROM reports WHERE job_key = ?1 AND result_sources = ?2 AND result_sources > 0"
        " AND created_at BETWEEN ?3 AND ?4 AND coalesce(platform = ?5, 1)",
        job->key, kind ^ (SOURCE_RESULTS | SOURCE_STREAM), job->from, job->until, job->platform);
}

/* Keeps the failure as its own report gave it, so that sending the report again gets the same reply. */
static void keep_as_reported(struct db *db, const struct pair_candidate *candidate)
{
    db_exec(
        db,
        "INSERT OR IGNORE INTO told_failures SELECT f.report_id, f.id, f.signature_id, ?2, e.line, f.arch, f.stress"
        " FROM failures f JOIN evidence e ON e.id = f.evidence_id WHERE f.id = ?1",
        candidate->id, candidate->test);
}

static void join(struct db *db, const struct pair *pair)
{
    struct pair_candidate *exact = pair->exact;
    const struct pair_candidate *loose = pair->loose;
    bool counted_twice = exact->test_id && loose->test_id &&
                         (exact->report_id != loose->report_id || exact->test_id != loose->test_id);
    if (counted_twice)
        results_forget_failure(db, loose->report_id, loose->test_id, exact->report_id != loose->report_id);
    if (pair->kind != PAIR_SAME_FAILURE)
        return;
    keep_as_reported(db, exact);
    keep_as_reported(db, loose);
    /* Some result files say only that a test failed, where its log shows how. */
    bool takes_signature = exact->weak && !loose->weak;
    failures_join(db, exact->id, loose->id, exact->sources, takes_signature);
    exact->weak = exact->weak && !takes_signature;
}

void repeats_finish(struct repeats *repeats, struct db *db, int64_t report_id)
{
    if (!repeats)
        return;
    add_candidates(repeats->candidates,
                   db_query(db,
                            CANDIDATE_COLUMNS " FROM failures f" CANDIDATE_JOINS
                                              " WHERE f.report_id = ? ORDER BY f.id",
                            report_id),
                   true);
    GArray *pairs = pairing_find(repeats->candidates);
    for (guint i = 0; i < pairs->len; i++)
        join(db, &g_array_index(pairs, struct pair, i));
    g_array_unref(pairs);
    g_array_unref(repeats->candidates);
    g_free(repeats);
}

json_t *repeats_reported_failures(struct db *db, int64_t report_id)
{
    return db_rows(
        db,
        "SELECT test, s.cluster_id AS cluster, reported.line AS signature, s.kind, arch, stress AS \"stress:json\" FROM"
        " (SELECT failure_id, signature_id, test, line, arch, stress FROM told_failures WHERE report_id = ?1"
        "  UNION ALL SELECT f.id, f.signature_id, t.name, e.line, f.arch, f.stress FROM failures f"
        "  JOIN evidence e ON e.id = f.evidence_id LEFT JOIN tests t ON t.id = f.test_id WHERE f.report_id = ?1"
        "  AND NOT EXISTS (SELECT 1 FROM told_failures WHERE report_id = ?1 AND failure_id = f.id)) reported"
        " CROSS JOIN signatures s ON s.id = signature_id ORDER BY failure_id",
        report_id);
}

void repeats_move_signature(struct db *db, int64_t from_id, int64_t to_id)
{
    db_exec(db, "UPDATE told_failures SET signature_id = ? WHERE signature_id = ?", to_id, from_id);
}

void repeats_scrub(struct db *db, const struct db_filter *text, const struct db_filter *json)
{
    db_filter_column(db, "told_failures", "test", text);
    db_filter_column(db, "told_failures", "line", text);
    db_filter_column(db, "told_failures", "stress", json);
}
