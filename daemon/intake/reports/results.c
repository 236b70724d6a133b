#include "daemon/intake/reports/results.h"

#include <inttypes.h>

#include "daemon/clusters/test_ids.h"
#include "daemon/common/app/clock.h"
#include "daemon/intake/reports/reports.h"

/* As in the view test_results. */
enum { TESTS_PER_BLOCK = 64 };

struct count {
    int64_t test_id, passed, failed;
    bool named_by_failure; /* says only that the test failed at least once */
};

/* A test may get several counts. A plain log lists no results, but may name the tests that failed. */
static GArray *list_counts(struct db *db, const struct report *report, int64_t project_id)
{
    GArray *counts = g_array_new(FALSE, FALSE, sizeof(struct count));
    for (guint i = 0; i < report->results->len; i++) {
        const struct test_result *result = &g_array_index(report->results, struct test_result, i);
        if (result->outcome == TEST_SKIPPED || !result->name)
            continue;
        bool passed = result->outcome != TEST_FAILED;
        int64_t id = (passed ? test_id_intern_passed : test_id_intern)(db, project_id, result->name);
        struct count count = {id, passed, result->outcome != TEST_PASSED};
        g_array_append_val(counts, count);
    }
    for (guint i = 0; i < report->failures->len; i++) {
        const struct failure *failure = report->failures->pdata[i];
        struct count count = {test_id_intern(db, project_id, failure->test), .failed = 1,
                              .named_by_failure = true};
        if (count.test_id)
            g_array_append_val(counts, count);
    }
    return counts;
}

static int by_test(const void *a, const void *b)
{
    int64_t first = ((const struct count *)a)->test_id, second = ((const struct count *)b)->test_id;
    return (first > second) - (first < second);
}

/* Leaves one count for each test, in order of id. The sort is stable, so a test's results come before its
 * failures. */
static void sum_counts(GArray *counts)
{
    g_array_sort(counts, by_test);
    struct count *all = (struct count *)counts->data;
    guint kept = 0;
    for (guint i = 0; i < counts->len; i++) {
        if (kept == 0 || all[kept - 1].test_id != all[i].test_id) {
            all[kept++] = all[i];
        } else if (all[i].named_by_failure) {
            all[kept - 1].failed = MAX(all[kept - 1].failed, 1);
            all[kept - 1].named_by_failure = true;
        } else {
            all[kept - 1].passed += all[i].passed;
            all[kept - 1].failed += all[i].failed;
        }
    }
    g_array_set_size(counts, kept);
}

/* A bit for each test of the block that an earlier report has a result for. */
static uint64_t listed_earlier(struct db *db, const struct results_origin *origin, int64_t block)
{
    json_t *masks = db_column(db,
                              "SELECT ran FROM json_each(?) CROSS JOIN result_blocks ON block = ?"
                              " AND created_at = value ->> 'created_at' AND report_id = value ->> 'id'",
                              origin->earlier, block);
    uint64_t listed = 0;
    JSON_EACH (mask, masks)
        listed |= (uint64_t)json_integer_value(mask);
    json_decref(masks);
    return listed;
}

/* A test with a failure of its own stays, since pairing the failures decides which report counts it. */
static void drop_repeats(struct db *db, GArray *counts, const struct results_origin *origin)
{
    struct count *all = (struct count *)counts->data;
    int64_t block = -1;
    uint64_t listed = 0;
    guint kept = 0;
    for (guint i = 0; i < counts->len; i++) {
        if (all[i].test_id / TESTS_PER_BLOCK != block) {
            block = all[i].test_id / TESTS_PER_BLOCK;
            listed = listed_earlier(db, origin, block);
        }
        if (all[i].named_by_failure || !(listed >> all[i].test_id % TESTS_PER_BLOCK & 1))
            all[kept++] = all[i];
    }
    g_array_set_size(counts, kept);
}

/* Stores the block that the first count is in. Returns the first count of another block, or end. */
static const struct count *store_block(struct db *db, const struct results_origin *origin,
                                       const struct count *count, const struct count *end)
{
    int64_t block = count->test_id / TESTS_PER_BLOCK;
    uint64_t ran = 0;
    json_t *exceptions = json_object();
    for (; count < end && count->test_id / TESTS_PER_BLOCK == block; count++) {
        int64_t place = count->test_id % TESTS_PER_BLOCK;
        ran |= UINT64_C(1) << place;
        if (count->passed == 1 && count->failed == 0)
            continue;
        if (count->failed)
            test_id_mark_failed(db, count->test_id);
        char key[sizeof "-63"];
        g_snprintf(key, sizeof key, "%" PRId64, place);
        json_object_set_new(exceptions, key,
                            json_pack("[I,I]", (json_int_t)count->passed, (json_int_t)count->failed));
    }
    db_exec(
        db,
        "INSERT INTO result_blocks (block, created_at, report_id, ran, exceptions) VALUES (?, ?, ?, ?, ?)",
        block, origin->ran_at, origin->report_id, (int64_t)ran,
        json_object_size(exceptions) ? exceptions : NULL);
    json_decref(exceptions);
    return count;
}

static void add_to_day(struct db *db, int64_t first_id, int64_t last_id, const struct results_origin *origin)
{
    db_exec(
        db,
        "INSERT INTO test_days (day, test_id, platform, branch, passed, failed)"
        " SELECT ?1, test_id, coalesce(?2, ''), (SELECT coalesce(branch, '') FROM reports WHERE id = ?4), passed, failed"
        " FROM test_results WHERE created_at = ?3 AND report_id = ?4 AND test_id BETWEEN ?5 AND ?6"
        " ON CONFLICT DO UPDATE SET passed = passed + excluded.passed, failed = failed + excluded.failed",
        origin->ran_at / SECONDS_PER_DAY, origin->platform, origin->ran_at, origin->report_id, first_id,
        last_id);
}

void results_store(struct db *db, const struct report *report, const struct results_origin *origin)
{
    GArray *counts = list_counts(db, report, origin->project_id);
    sum_counts(counts);
    if (json_array_size(origin->earlier))
        drop_repeats(db, counts, origin);
    const struct count *all = (const struct count *)counts->data;
    for (guint first = 0, next; first < counts->len; first = next) {
        next = store_block(db, origin, all + first, all + counts->len) - all;
        if (!origin->pull_request)
            add_to_day(db, all[first].test_id, all[next - 1].test_id, origin);
    }
    g_array_unref(counts);
}

void results_forget_failure(struct db *db, int64_t report_id, int64_t test_id, bool elsewhere)
{
    /* An archive's own result files may count the test too. */
    struct db_result *result = db_query(
        db,
        "SELECT x.passed, x.failed, r.created_at, coalesce(r.platform, ''), coalesce(r.branch, ''), r.pull_request"
        " FROM reports r"
        " CROSS JOIN test_results x ON x.test_id = ?2 AND x.created_at = r.created_at AND x.report_id = r.id"
        " WHERE r.id = ?1 AND x.failed"
        " AND NOT EXISTS (SELECT 1 FROM failures WHERE report_id = ?1 AND test_id = ?2 AND sources & ?3)",
        report_id, test_id, SOURCE_RESULTS);
    int64_t passed, failed, ran_at;
    const char *platform, *branch;
    bool pull_request;
    if (!db_next(result, &passed, &failed, &ran_at, &platform, &branch, &pull_request)) {
        db_result_free(result);
        return;
    }
    db_exec(db,
            "UPDATE result_blocks SET ran = iif(?5, ran, ran & ~(1 << ?4)),"
            " exceptions = json_set(exceptions, printf('$.%d[1]', ?4), 0)"
            " WHERE block = ?1 AND created_at = ?2 AND report_id = ?3",
            test_id / TESTS_PER_BLOCK, ran_at, report_id, test_id % TESTS_PER_BLOCK, passed);
    if (!pull_request) {
        db_exec(
            db,
            "UPDATE test_days SET failed = failed - ? WHERE day = ? AND test_id = ? AND platform = ? AND branch = ?",
            failed, ran_at / SECONDS_PER_DAY, test_id, platform, branch);
        db_exec(
            db,
            "DELETE FROM test_days WHERE day = ? AND test_id = ? AND platform = ? AND branch = ? AND passed + failed = 0",
            ran_at / SECONDS_PER_DAY, test_id, platform, branch);
    }
    if (elsewhere)
        reports_add_repeated(db, report_id, failed);
    db_result_free(result);
}

/* Nearly all daily totals are of tests that have never failed, and some harnesses make up new names for each run.
 * deleted is the rows of results that have just gone. */
static void forget_passing_tests(struct db *db, const json_t *deleted)
{
    struct db_result *blocks = db_query(
        db,
        "SELECT value ->> 'block', json_group_array(DISTINCT value ->> 'day') FROM json_each(?) GROUP BY 1",
        deleted);
    const char *days;
    for (int64_t block; db_next(blocks, &block, &days);) {
        int64_t first_id = block * TESTS_PER_BLOCK, last_id = first_id + TESTS_PER_BLOCK - 1;
        db_exec(db,
                "DELETE FROM test_days WHERE test_id IN (" TESTS_NEVER_FAILED
                ") AND day IN (SELECT value FROM json_each(?3))",
                first_id, last_id, days);
        test_ids_delete_unused(db, first_id, last_id);
    }
    db_result_free(blocks);
}

int64_t results_delete_expired(struct db *db, int64_t first_block, int64_t end_block, int64_t limit)
{
    json_t *deleted = db_rows(
        db,
        "WITH RECURSIVE blocks (n) AS (SELECT ? UNION ALL SELECT n + 1 FROM blocks WHERE n + 1 < ?)"
        " DELETE FROM result_blocks WHERE (block, created_at, report_id) IN (SELECT block, created_at, report_id"
        " FROM blocks CROSS JOIN result_blocks ON block = n WHERE created_at <= (SELECT expired_until FROM retention)"
        " AND report_id <= (SELECT expired_report_id FROM retention) LIMIT ?) RETURNING block, created_at / ? AS day",
        first_block, end_block, limit, SECONDS_PER_DAY);
    forget_passing_tests(db, deleted);
    int64_t count = (int64_t)json_array_size(deleted);
    json_decref(deleted);
    return count;
}
