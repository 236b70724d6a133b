#include "daemon/check/check.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "core/plural.h"
#include "core/rate.h"
#include "daemon/clock.h"
#include "daemon/queries/ci_rates.h"

enum {
    WINDOW_DAYS = 30,
    MAX_PAST_FAILURES = 2000, /* the newest of a cluster, which are plenty to judge by */
    STEADY_FAILURES = 3,      /* in a row, with no pass: that is a breakage */
    SPARE_TESTS = 2,
    MAX_REPEATS = 10000,
    MAX_PAST_RUNS = 20000, /* of a test */
};
/* A known flake is called new this rarely for failing too often. */
static const double SURPRISE = 0.001;

struct inquest {
    struct db *db;
    const struct origin *origin;
    json_t *branches; /* globs; NULL for any */
    /* Of the cluster in hand: */
    const json_t *failures, *past;
    size_t breadth, usual_breadth;
};

/* ?2 is the branches, ?3 the start of the window. */
#define ON_TARGET                                \
    " NOT r.pull_request AND r.created_at >= ?3" \
    " AND (?2 IS NULL OR EXISTS (SELECT 1 FROM json_each(?2) WHERE branch_matches(json_each.value, r.branch)))"

static int64_t window_start(void)
{
    return time(NULL) - (int64_t)WINDOW_DAYS * SECONDS_PER_DAY;
}

/* The job may have been ingested already, and must not vouch for itself; nor may another try at the same commit. */
static json_t *past_failures(const struct inquest *inquest, const char *cluster)
{
    return db_rows(
        inquest->db,
        "SELECT t.name AS test, f.platform, coalesce(r.job || ' ' || r.run, '#' || r.id) AS job_run"
        " FROM (SELECT report_id, test_id, platform FROM signatures s CROSS JOIN failures f ON f.signature_id = s.id"
        "  WHERE s.cluster_id = ?1 AND f.created_at >= ?3 AND EXISTS (SELECT 1 FROM reports r WHERE r.id = f.report_id"
        "   AND NOT coalesce(r.commit_id = ?4, 0) AND NOT coalesce(r.run = ?5, 0) AND" ON_TARGET ")"
        "  ORDER BY f.created_at DESC LIMIT ?6) f"
        " CROSS JOIN reports r ON r.id = f.report_id LEFT JOIN tests t ON t.id = f.test_id",
        cluster, inquest->branches, window_start(), inquest->origin->commit, inquest->origin->run,
        MAX_PAST_FAILURES);
}

static bool same(const json_t *a, const json_t *b, const char *key)
{
    return g_strcmp0(json_get_text(a, key, NULL), json_get_text(b, key, NULL)) == 0;
}

/* The most tests that failed in one job's run. The failures under check name no run, and so are of one. */
static size_t widest_run(const json_t *failures)
{
    json_t *runs = json_object();
    size_t widest = 0;
    JSON_EACH (failure, failures) {
        const char *run = json_get_text(failure, "job_run", "");
        if (!json_object_get(runs, run))
            json_object_set_new(runs, run, json_object());
        json_object_set_new(json_object_get(runs, run), json_get_text(failure, "test", ""), json_true());
        widest = MAX(widest, json_object_size(json_object_get(runs, run)));
    }
    json_decref(runs);
    return widest;
}

/* Platforms are never pooled, but one that is unknown may be any. */
static bool may_share_platform(const json_t *a, const json_t *b)
{
    return !json_get_text(a, "platform", NULL) || !json_get_text(b, "platform", NULL) ||
           same(a, b, "platform");
}

/* The chance of at least that many hits; 1 if they are no more than expected. */
static double binomial_tail(int64_t hits, int64_t runs, double rate)
{
    double tail = rate >= 1 || (double)hits <= rate * (double)runs;
    int sign;
    /* Past the mean, the terms only fall. */
    for (double k = (double)hits, n = (double)runs, term = 1;
         tail < 1 && k <= n && term > SURPRISE * DBL_EPSILON; k++) {
        term = exp(lgamma_r(n + 1, &sign) - lgamma_r(k + 1, &sign) - lgamma_r(n - k + 1, &sign) +
                   k * log(rate) + (n - k) * log1p(-rate));
        tail += term;
    }
    return tail;
}

/* Of the failure's test: its passes on the target, and whether its last few runs there all failed. */
static json_t *test_record(const struct inquest *inquest, const json_t *failure)
{
    return db_row(
        inquest->db,
        "WITH runs AS MATERIALIZED (SELECT x.passed, x.report_id, r.created_at FROM test_results x"
        "  CROSS JOIN reports r ON r.id = x.report_id WHERE x.test_id = ?1 AND" ON_TARGET
        "  AND x.created_at >= ?3 AND coalesce(r.platform = ?4, 1) ORDER BY x.created_at DESC, x.report_id DESC LIMIT ?6)"
        " SELECT sum(passed) AS passes, (SELECT count(*) = ?5 AND sum(passed) = 0 FROM"
        "  (SELECT passed FROM runs ORDER BY created_at DESC, report_id DESC LIMIT ?5)) AS steady FROM runs",
        test_find(inquest->db, inquest->origin->project, json_get_text(failure, "test", NULL)),
        inquest->branches, window_start(), json_get_text(failure, "platform", NULL), STEADY_FAILURES,
        MAX_PAST_RUNS);
}

/* Earlier attempts of this job at this commit count with this one. */
static int64_t earlier_hits(const struct inquest *inquest, const json_t *failure)
{
    return db_int(
        inquest->db,
        "SELECT count(DISTINCT r.attempt) FROM clusters c CROSS JOIN reports r ON r.project_id = c.project_id"
        " CROSS JOIN failures f ON f.report_id = r.id CROSS JOIN signatures s ON s.id = f.signature_id"
        " LEFT JOIN tests t ON t.id = f.test_id"
        " WHERE c.id = ?1 AND s.cluster_id = ?1 AND r.run = ? AND r.job IS ? AND r.attempt < ? AND t.name IS ?",
        json_get_text(failure, "cluster", NULL), inquest->origin->run, inquest->origin->job,
        inquest->origin->attempt, json_get_text(failure, "test", NULL));
}

static char *doubt_rate(const struct inquest *inquest, const json_t *failure)
{
    int64_t past_hits = 0, hits = earlier_hits(inquest, failure), runs = hits;
    JSON_EACH (earlier, inquest->past)
        past_hits += same(earlier, failure, "test") && may_share_platform(earlier, failure);
    JSON_EACH (other, inquest->failures) {
        if (!same(other, failure, "test") || !same(other, failure, "platform"))
            continue;
        int64_t failed = CLAMP(json_get_int(other, "failed", 1), 1, MAX_REPEATS);
        hits += failed;
        runs += failed + CLAMP(json_get_int(other, "passed", 0), 0, MAX_REPEATS);
    }
    json_t *record = test_record(inquest, failure);
    int64_t passes = json_get_int(record, "passes", 0);
    bool steady = json_get_bool(record, "steady") && passes > 0;
    json_decref(record);
    if (steady)
        return g_strdup("the test now fails every time on the target branch, so this is a breakage");
    if (binomial_tail(hits, runs, rate_of(past_hits, past_hits + passes).high) < SURPRISE)
        return g_strdup_printf("it failed %" PRId64 " of %" PRId64 " times here, against %" PRId64
                               " of %" PRId64 " on the target branch",
                               hits, runs, past_hits, past_hits + passes);
    return NULL;
}

static bool is_closed(struct db *db, const char *cluster)
{
    char *state = db_text(db, "SELECT state FROM cluster_issues WHERE cluster_id = ?", cluster);
    bool closed =
        state ? strcmp(state, "fixed") == 0 || strcmp(state, "not-planned") == 0
              : db_int(
                    db,
                    "SELECT h.verdict = 'fixed' FROM clusters c JOIN hunts h ON h.cluster_id = c.id"
                    " WHERE c.current_id = ? AND h.origin <> 'local' AND h.verdict IN"
                    " ('fixed', 'not-fixed', 'reproduced', 'culprit') AND h.goal <> 'fix' ORDER BY h.id DESC",
                    cluster);
    g_free(state);
    return closed;
}

/* Why the failure cannot be called known, or NULL. */
static char *find_doubt(const struct inquest *inquest, const json_t *failure)
{
    const char *cluster = json_get_text(failure, "cluster", NULL);
    if (!cluster)
        return g_strdup("it has never been seen");
    if (!json_array_size(inquest->past))
        return g_strdup_printf("no other commit on the target branch has shown it in the last %d days",
                               WINDOW_DAYS);
    if (is_closed(inquest->db, cluster))
        return g_strdup("it is closed, or was verified as fixed");

    bool seen_alike = false;
    JSON_EACH (earlier, inquest->past)
        seen_alike |= json_get_text(failure, "test", NULL) && same(earlier, failure, "test") &&
                      same(earlier, failure, "platform");
    if (json_get_bool(failure, "weak") && !seen_alike)
        return g_strdup("its signature says little, and this test has not shown it on this platform");
    size_t breadth = inquest->breadth, usual = inquest->usual_breadth;
    if (breadth > MAX(2 * usual, usual + SPARE_TESTS))
        return g_strdup_printf("it failed %zu tests here, against at most %zu in a run on the target branch",
                               breadth, usual);
    return doubt_rate(inquest, failure);
}

static void check_cluster(struct inquest *inquest, const char *cluster, const json_t *failures)
{
    json_t *past = past_failures(inquest, cluster);
    char *issue = db_text(inquest->db, "SELECT url FROM cluster_issues WHERE cluster_id = ?", cluster);
    inquest->failures = failures;
    inquest->past = past;
    inquest->breadth = widest_run(failures);
    inquest->usual_breadth = widest_run(past);
    JSON_EACH (failure, failures) {
        char *doubt = find_doubt(inquest, failure);
        json_t *reason =
            doubt ? json_string(doubt)
                  : json_sprintf("the target branch has had it %zu time%s in %d days", json_array_size(past),
                                 plural(json_array_size(past)), WINDOW_DAYS);
        json_object_update_new(
            failure, json_pack("{s:b,s:o,s:s?}", "known", !doubt, "reason", reason, "issue", issue));
        g_free(doubt);
    }
    g_free(issue);
    json_decref(past);
}

/* The past has the test under its stored name, however this job spelled it. */
static void take_stored_name(json_t *failure, struct db *db, const char *project)
{
    char *name = db_text(db, "SELECT name FROM tests WHERE id = ?",
                         test_find(db, project, json_get_text(failure, "test", NULL)));
    if (name)
        json_object_set_new(failure, "test", json_string(name));
    g_free(name);
}

void check_failures(json_t *failures, struct db *db, const json_t *project, const struct origin *origin,
                    const char *target)
{
    struct inquest inquest = {
        db, origin, target ? json_pack("[s]", target) : json_incref(json_object_get(project, "branches"))};
    json_t *by_cluster = json_object(), *alike;
    const char *cluster;
    JSON_EACH (failure, failures) {
        take_stored_name(failure, db, origin->project);
        cluster = json_get_text(failure, "cluster", "");
        if (!json_object_get(by_cluster, cluster))
            json_object_set_new(by_cluster, cluster, json_array());
        json_array_append(json_object_get(by_cluster, cluster), failure);
    }
    json_object_foreach (by_cluster, cluster, alike)
        check_cluster(&inquest, cluster, alike);
    json_decref(by_cluster);
    json_decref(inquest.branches);
}
