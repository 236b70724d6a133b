#include "daemon/intake/reports/repeats.h"

#include "core/signature/spelling.h"
#include "daemon/clusters/failures.h"
#include "daemon/intake/reports/pairing.h"
#include "daemon/intake/reports/results.h"

struct repeats {
    GArray *accounts; /* struct account */
};

#define ACCOUNT_COLUMNS \
    "SELECT f.id, f.report_id, f.signature_id, f.test_id, f.sources, t.name AS test, s.kind, s.weak"
#define ACCOUNT_JOINS " JOIN signatures s ON s.id = f.signature_id LEFT JOIN tests t ON t.id = f.test_id"

static void account_clear(void *data)
{
    struct account *account = data;
    g_free(account->test);
    g_free(account->plain_test);
    g_free(account->kind);
}

/* Takes rows. */
static void add_accounts(GArray *accounts, json_t *rows, bool is_new)
{
    JSON_EACH (row, rows) {
        const char *test = json_get_text(row, "test", NULL);
        struct account account = {
            .id = json_get_int(row, "id", 0),
            .report_id = json_get_int(row, "report_id", 0),
            .signature_id = json_get_int(row, "signature_id", 0),
            .test_id = json_get_int(row, "test_id", 0),
            .test = g_strdup(test),
            .plain_test = test ? spelling_plain(test) : NULL,
            .sources = (unsigned)json_get_int(row, "sources", 0),
            .kind = g_strdup(json_get_text(row, "kind", "")),
            .weak = json_get_bool(row, "weak"),
            .is_new = is_new,
        };
        g_array_append_val(accounts, account);
    }
    json_decref(rows);
}

/* The job's failures that one of sources has yet to tell of. */
static json_t *earlier_rows(struct db *db, const struct job_files *job, unsigned sources)
{
    if (!job->key)
        return db_rows(db,
                       ACCOUNT_COLUMNS
                       " FROM json_each(?1) CROSS JOIN failures f ON f.report_id = value" ACCOUNT_JOINS
                       " WHERE f.sources & ?2 <> ?2 ORDER BY f.id",
                       job->report_ids, sources);
    /* Naming each set of sources keeps a job's many files of one kind from reading each other. */
    return db_rows(db,
                   ACCOUNT_COLUMNS
                   " FROM (VALUES (1), (2), (3), (4), (5), (6), (7), (8), (9), (10), (11), (12), (13), (14))"
                   " CROSS JOIN failures f"
                   "  ON f.job_key = ?1 AND f.sources = column1 AND f.created_at BETWEEN ?3 AND ?4"
                   " CROSS JOIN reports r ON r.id = f.report_id" ACCOUNT_JOINS
                   " WHERE column1 & ?2 <> ?2 AND coalesce(r.platform = ?5, 1)",
                   job->key, sources, job->from, job->until, job->platform);
}

struct repeats *repeats_begin(struct db *db, const struct job_files *job, const GPtrArray *failures)
{
    unsigned sources = 0;
    for (guint i = 0; i < failures->len; i++)
        sources |= ((const struct failure *)failures->pdata[i])->sources;
    json_t *earlier = sources ? earlier_rows(db, job, sources) : NULL;
    bool of_several_kinds = sources & (sources - 1);
    if (!json_array_size(earlier) && !of_several_kinds) {
        json_decref(earlier);
        return NULL;
    }
    struct repeats *repeats = g_new(struct repeats, 1);
    repeats->accounts = g_array_new(FALSE, FALSE, sizeof(struct account));
    g_array_set_clear_func(repeats->accounts, account_clear);
    add_accounts(repeats->accounts, earlier, false);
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

static void keep_as_told(struct db *db, const struct account *account)
{
    db_exec(
        db,
        "INSERT OR IGNORE INTO told_failures SELECT f.report_id, f.id, f.signature_id, ?2, e.line, f.arch, f.stress"
        " FROM failures f JOIN evidence e ON e.id = f.evidence_id WHERE f.id = ?1",
        account->id, account->test);
}

static void join(struct db *db, const struct pair *pair)
{
    struct account *exact = pair->exact;
    const struct account *loose = pair->loose;
    bool counted_twice = exact->test_id && loose->test_id &&
                         (exact->report_id != loose->report_id || exact->test_id != loose->test_id);
    if (counted_twice)
        results_forget_failure(db, loose->report_id, loose->test_id, exact->report_id != loose->report_id);
    if (pair->kind != PAIR_SAME_FAILURE)
        return;
    keep_as_told(db, exact);
    keep_as_told(db, loose);
    /* Some result files say only that a test failed, where its log shows how. */
    bool takes_signature = exact->weak && !loose->weak;
    failures_join(db, exact->id, loose->id, exact->sources, takes_signature);
    exact->weak = exact->weak && !takes_signature;
}

void repeats_finish(struct repeats *repeats, struct db *db, int64_t report_id)
{
    if (!repeats)
        return;
    add_accounts(
        repeats->accounts,
        db_rows(db, ACCOUNT_COLUMNS " FROM failures f" ACCOUNT_JOINS " WHERE f.report_id = ? ORDER BY f.id",
                report_id),
        true);
    GArray *pairs = pairing_find(repeats->accounts);
    for (guint i = 0; i < pairs->len; i++)
        join(db, &g_array_index(pairs, struct pair, i));
    g_array_unref(pairs);
    g_array_unref(repeats->accounts);
    g_free(repeats);
}

json_t *repeats_failures_as_told(struct db *db, int64_t report_id)
{
    return db_rows(
        db,
        "SELECT test, s.cluster_id AS cluster, told.line AS signature, s.kind, arch, stress AS \"stress:json\" FROM"
        " (SELECT failure_id, signature_id, test, line, arch, stress FROM told_failures WHERE report_id = ?1"
        "  UNION ALL SELECT f.id, f.signature_id, t.name, e.line, f.arch, f.stress FROM failures f"
        "  JOIN evidence e ON e.id = f.evidence_id LEFT JOIN tests t ON t.id = f.test_id WHERE f.report_id = ?1"
        "  AND NOT EXISTS (SELECT 1 FROM told_failures WHERE report_id = ?1 AND failure_id = f.id)) told"
        " CROSS JOIN signatures s ON s.id = signature_id ORDER BY failure_id",
        report_id);
}

void repeats_move_signature(struct db *db, int64_t from_id, int64_t to_id)
{
    db_exec(db, "UPDATE told_failures SET signature_id = ? WHERE signature_id = ?", to_id, from_id);
}
