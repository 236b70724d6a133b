#include "daemon/intake/check/check.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/text_tree.h"
#include "core/plural.h"
#include "core/rate.h"
#include "daemon/clusters/branch_fixes.h"
#include "daemon/clusters/clusters.h"
#include "daemon/clusters/quarantines.h"
#include "daemon/clusters/test_ids.h"
#include "daemon/common/app/projects.h"
#include "daemon/common/git/picks.h"

enum {
    SPARE_TESTS = 2,
    MAX_REPEATS = 10000,
    /* A job that has never uploaded a pass may upload only its failures, so a short row of them says little. */
    STEADY_FAILURES_WITH_NO_PASS = 8,
};
/* A known flake is called new this rarely for failing too often. */
static const double SURPRISE = 0.001;

/* One cluster, in the job and either on the target or before a quarantine. */
struct comparison {
    struct past *past;
    const GPtrArray *failures; /* struct checked_failure */
    GArray *earlier;           /* struct past_failure */
    size_t breadth, usual_breadth;
    bool is_closed;        /* on the target */
    int64_t quarantine_id; /* or 0 */
    bool is_of_test;       /* that quarantine is */
};

static const char *test_name(const struct checked_failure *failure)
{
    return failure->stored_name ? failure->stored_name : failure->given.test;
}

/* Whether name is package.test, as result files have it. */
static bool is_qualified(const char *name, const char *package, const char *test)
{
    return name && g_str_has_prefix(name, package) && name[strlen(package)] == '.' &&
           g_strcmp0(name + strlen(package) + 1, test) == 0;
}

/* The stored name for a log's short one may be that of a test in another package. Go's result files name the
 * package, by a path, so there that can be told. */
static bool same_test(const struct past_failure *earlier, const struct checked_failure *failure)
{
    const char *package = failure->given.package, *test = failure->given.test;
    bool same_name = g_strcmp0(earlier->test, test_name(failure)) == 0 || g_strcmp0(earlier->test, test) == 0;
    if (!package || earlier->package)
        return same_name && (!package || strcmp(package, earlier->package) == 0);
    return is_qualified(earlier->test, package, test) ||
           (!strchr(package, '/') && same_name && g_strcmp0(earlier->test, test) != 0);
}

/* The first of the failure's parts that its test has not shown on the target, or NULL. */
static const char *find_new_part(const struct comparison *comparison, const struct checked_failure *failure)
{
    char *digests = failure_digest_parts(failure->given.parts), **each = g_strsplit(digests, " ", -1);
    const char *found = NULL;
    JSON_EACH (part, failure->given.parts) {
        bool seen = found;
        ARRAY_EACH (const struct past_failure, earlier, comparison->earlier)
            seen = seen || (same_test(earlier, failure) &&
                            (!earlier->parts || strstr(earlier->parts, each[part_index])));
        found = seen ? found : json_string_value(part);
    }
    g_strfreev(each);
    g_free(digests);
    return found;
}

/* Platforms are never pooled, but one that is unknown may be any. */
static bool may_share_platform(const char *a, const char *b)
{
    return !a || !b || strcmp(a, b) == 0;
}

static bool is_alike(const struct past_failure *earlier, const struct checked_failure *failure)
{
    return same_test(earlier, failure) && may_share_platform(earlier->platform, failure->given.platform);
}

/* Adds a failed test to those of its run, and returns how many that run has. */
static size_t add_to_run(GTree *runs, const char *run, const char *test)
{
    GTree *tests = g_tree_lookup(runs, run);
    if (!tests)
        g_tree_insert(runs, (char *)run, tests = text_tree_new(NULL, NULL));
    g_tree_insert(tests, (char *)(test ? test : ""), NULL);
    return g_tree_nnodes(tests);
}

static void measure_breadth(struct comparison *comparison)
{
    GTree *runs = text_tree_new(NULL, (GDestroyNotify)g_tree_unref);
    for (guint i = 0; i < comparison->failures->len; i++)
        comparison->breadth = add_to_run(runs, "", test_name(comparison->failures->pdata[i]));
    ARRAY_EACH (const struct past_failure, earlier, comparison->earlier) {
        size_t breadth = add_to_run(runs, earlier->run, earlier->test);
        comparison->usual_breadth = MAX(comparison->usual_breadth, breadth);
    }
    g_tree_unref(runs);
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

/* Whether the failure stood at the end of that run, with no later attempt that got past it. */
static bool ended_in(const struct past_run *run, GTree *last_hits)
{
    const struct past_failure *hit = g_tree_lookup(last_hits, run->run);
    return hit && hit->attempt >= run->last_attempt;
}

/* Logs list no passes. But a run of the job that showed the failure, in which it did not show, stands for one. */
static struct test_record job_record(const struct comparison *comparison,
                                     const struct checked_failure *failure, const char *job)
{
    GTree *last_hits = text_tree_new(NULL, NULL);
    ARRAY_EACH (const struct past_failure, earlier, comparison->earlier)
        if (is_alike(earlier, failure) && !g_tree_lookup(last_hits, earlier->run))
            g_tree_insert(last_hits, (char *)earlier->run, (void *)earlier);
    const GArray *runs = past_runs(comparison->past, job);
    struct test_record record = {0};
    int in_a_row = 0;
    bool job_has_passed = false;
    for (guint i = 0; i < runs->len; i++) {
        const struct past_run *run = &g_array_index(runs, struct past_run, i);
        bool hit = ended_in(run, last_hits);
        job_has_passed |= !run->failed;
        if (may_share_platform(run->platform, failure->given.platform) && (hit || !run->blind)) {
            in_a_row += hit && !record.passes;
            record.passes += !hit;
        }
    }
    /* On the target, the job under check is the latest of the row. There, a failure must also have gone away once. */
    int enough = !comparison->past->target->is_own
                     ? (job_has_passed ? PAST_STEADY_FAILURES : STEADY_FAILURES_WITH_NO_PASS)
                     : MIN(PAST_STEADY_FAILURES - 1, g_tree_nnodes(last_hits));
    record.steady = in_a_row >= enough;
    g_tree_unref(last_hits);
    return record;
}

static struct test_record find_record(const struct comparison *comparison,
                                      const struct checked_failure *failure)
{
    struct test_record record = past_test_record(comparison->past, failure->test_id, failure->given.platform);
    if (record.passes)
        return record;
    const struct past_failure *newest = NULL;
    ARRAY_EACH (const struct past_failure, earlier, comparison->earlier)
        if (is_alike(earlier, failure) && (!newest || (newest->nightly && !earlier->nightly)))
            newest = earlier;
    if (!newest || newest->nightly)
        return (struct test_record){.steady = newest && newest->steady};
    return job_record(comparison, failure, newest->job);
}

static char *doubt_rate(const struct comparison *comparison, const struct checked_failure *failure)
{
    struct test_record record = find_record(comparison, failure);
    if (record.steady)
        return g_strdup("the test now fails every time on the target branch, so this is a breakage");
    int64_t past_hits = 0, hits = past_attempts(comparison->past, failure->cluster, test_name(failure)),
            runs = hits;
    ARRAY_EACH (const struct past_failure, earlier, comparison->earlier)
        past_hits += is_alike(earlier, failure) && !earlier->nightly;
    int64_t most_failed = 0, most_passed = 0;
    /* A log and a result file tell of the same runs. */
    for (guint i = 0; i < comparison->failures->len; i++) {
        const struct checked_failure *other = comparison->failures->pdata[i];
        if (g_strcmp0(test_name(other), test_name(failure)) == 0 &&
            g_strcmp0(other->given.platform, failure->given.platform) == 0) {
            most_failed = MAX(most_failed, CLAMP(other->given.failed, 1, MAX_REPEATS));
            most_passed = MAX(most_passed, CLAMP(other->given.passed, 0, MAX_REPEATS));
        }
    }
    hits += most_failed;
    runs += most_failed + most_passed;
    /* A bug that is known from nights or from other tests has no rate here for one failure to exceed. */
    if ((past_hits || hits > 1) &&
        binomial_tail(hits, runs, rate_of(past_hits, past_hits + record.passes).high) < SURPRISE)
        return g_strdup_printf("it failed %" PRId64 " of %" PRId64 " times here, against %" PRId64
                               " of %" PRId64 " on the target branch",
                               hits, runs, past_hits, past_hits + record.passes);
    return NULL;
}

/* A fix counts only where it is. The job's own commit says that best, if the daemon's clone has it. */
static bool is_closed(struct past *past, const char *cluster)
{
    char *fix;
    bool closed = cluster_is_closed(&fix, past->db, cluster);
    git_repository *clone = fix && past->origin->commit ? past_clone(past) : NULL;
    enum pick_answer answer = clone ? picks_find(NULL, clone, past->origin->commit, fix, NULL) : PICK_UNKNOWN;
    const json_t *globs = past->target->globs;
    if (answer == PICK_UNKNOWN && json_array_size(globs) == 1 &&
        branch_lacks_fix(past->db, project_find(past->db, past->origin->project),
                         json_string_value(json_array_get(globs, 0)), fix))
        answer = PICK_ABSENT;
    g_free(fix);
    return closed && answer != PICK_ABSENT;
}

/* How the failure differs from the earlier ones, or NULL. where says when those were. */
static char *find_difference(const struct comparison *comparison, const struct checked_failure *failure,
                             const char *where)
{
    if (failure->given.infrastructure && !failure->given.test)
        return g_strdup("the machine or the network failed outside any test, so the tests may not have run");

    bool in_test = false, on_platform = false;
    ARRAY_EACH (const struct past_failure, earlier, comparison->earlier) {
        in_test |= same_test(earlier, failure);
        on_platform |=
            same_test(earlier, failure) && g_strcmp0(earlier->platform, failure->given.platform) == 0;
    }
    if (failure->given.weak && !(failure->given.test && on_platform))
        return g_strdup("its signature says little, and this test has not shown it on this platform");
    if (!in_test && (comparison->is_of_test || (!failure->given.any_test && !failure->given.infrastructure)))
        return g_strdup_printf("%s, only other tests have shown it", where);
    const char *part = in_test ? find_new_part(comparison, failure) : NULL;
    if (part)
        return g_strdup_printf("%s, it has not failed with \"%s\"", where, part);
    size_t breadth = comparison->breadth, usual = comparison->usual_breadth;
    if (breadth > MAX(2 * usual, usual + SPARE_TESTS))
        return g_strdup_printf("it failed %zu tests here, against at most %zu in a run %s", breadth, usual,
                               where);
    return NULL;
}

/* Why the failure cannot be called known, or NULL. */
static char *find_doubt(const struct comparison *comparison, const struct checked_failure *failure)
{
    if (!failure->cluster)
        return g_strdup("it has never been seen");
    if (!comparison->earlier->len)
        return g_strdup_printf("no other commit on the target branch has shown it in the last %d days",
                               PAST_DAYS);
    if (comparison->is_closed)
        return g_strdup("it is closed, or was verified as fixed");
    char *difference = find_difference(comparison, failure, "on the target branch");
    return difference ? difference : doubt_rate(comparison, failure);
}

/* A job's log and its result file may word a failure differently. It is stored in one wording, whose quarantine covers
 * the other. */
static int64_t find_cluster_quarantine(struct db *db, const struct checked_failure *failure)
{
    int64_t id = quarantine_of_cluster(db, failure->cluster);
    char *stored_as =
        id ? NULL
           : db_text(
                 db,
                 "SELECT kept.cluster_id FROM signatures s CROSS JOIN told_failures told ON told.signature_id = s.id"
                 " CROSS JOIN reports r ON r.id = told.report_id CROSS JOIN failures f ON f.job_key = r.job_key"
                 " CROSS JOIN signatures kept ON kept.id = f.signature_id"
                 " WHERE s.cluster_id = ? AND NOT s.failures AND f.test_id = ? LIMIT 1",
                 failure->cluster, failure->test_id);
    if (stored_as)
        id = quarantine_of_cluster(db, stored_as);
    g_free(stored_as);
    return id;
}

/* A quarantine excuses what had been seen when it began, however often that fails now. *seen is kept from one of a
 * cluster's failures to the next. Returns why it does not excuse this one, or NULL. */
static char *doubt_quarantine(struct comparison *seen, const struct checked_failure *failure, int64_t id)
{
    if (seen->quarantine_id != id) {
        g_clear_pointer(&seen->earlier, g_array_unref);
        *seen = (struct comparison){seen->past, seen->failures,
                                    past_quarantined(seen->past, failure->cluster, id), .quarantine_id = id,
                                    .is_of_test = id == quarantine_of_test(seen->past->db, failure->test_id)};
        measure_breadth(seen);
    }
    return seen->earlier->len ? find_difference(seen, failure, "before the quarantine")
                              : g_strdup("it had not been seen before the quarantine");
}

static void excuse(struct checked_failure *failure, struct db *db, int64_t quarantine_id)
{
    failure->quarantine = quarantine_view(db, quarantine_id);
    struct quarantine quarantine = quarantine_decode(failure->quarantine);
    char *words = g_strdup_printf("%s: %s", quarantine.by, quarantine.reason);
    failure->known = true;
    failure->reason = g_strdup_printf("%s is quarantined until %s: \"%s\"",
                                      quarantine.cluster ? "it" : "its test", quarantine.until, words);
    g_free(words);
}

/* It is read only once a failure needs it, which a quarantined one does not. */
static void read_target(struct comparison *target, const char *cluster)
{
    if (target->earlier)
        return;
    target->earlier = past_failures(target->past, cluster);
    target->is_closed = target->earlier->len && is_closed(target->past, cluster);
    measure_breadth(target);
}

static void judge(struct checked_failure *failure, struct comparison *target, struct comparison *seen)
{
    struct db *db = target->past->db;
    int64_t quarantines[] = {find_cluster_quarantine(db, failure), quarantine_of_test(db, failure->test_id)};
    char *unexcused = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(quarantines); i++) {
        if (!quarantines[i])
            continue;
        g_free(unexcused);
        if (!(unexcused = doubt_quarantine(seen, failure, quarantines[i]))) {
            excuse(failure, db, quarantines[i]);
            return;
        }
    }
    read_target(target, failure->cluster);
    char *doubt = find_doubt(target, failure);
    failure->known = !doubt;
    if (!doubt)
        failure->reason = g_strdup_printf("the target branch has had it %u time%s in %d days",
                                          target->earlier->len, plural(target->earlier->len), PAST_DAYS);
    else if (unexcused || quarantine_naming_test(db, failure->test_id))
        failure->reason = g_strdup_printf("this is not the failure that was quarantined: %s",
                                          unexcused ? unexcused : doubt);
    else
        failure->reason = g_steal_pointer(&doubt);
    g_free(doubt);
    g_free(unexcused);
}

static gboolean check_cluster(void *cluster, void *failures, void *past)
{
    struct comparison target = {past, failures}, seen = {past, failures};
    for (guint i = 0; i < target.failures->len; i++) {
        struct checked_failure *failure = target.failures->pdata[i];
        failure->issue =
            db_text(target.past->db, "SELECT url FROM cluster_issues WHERE cluster_id = ?", failure->cluster);
        judge(failure, &target, &seen);
    }
    g_clear_pointer(&seen.earlier, g_array_unref);
    g_clear_pointer(&target.earlier, g_array_unref);
    return FALSE;
}

void check_failures(struct checked_failure *failures, size_t count, struct db *db,
                    const struct config *config, const struct report_origin *origin,
                    const struct target_branches *target)
{
    int64_t project_id = project_find(db, origin->project);
    GTree *by_cluster = text_tree_new(NULL, (GDestroyNotify)g_ptr_array_unref);
    for (struct checked_failure *failure = failures; failure < failures + count; failure++) {
        failure->cluster = signature_cluster(db, origin->project, failure->given.key);
        failure->test_id = test_id_find(db, project_id, failure->given.test);
        failure->stored_name = db_text(db, "SELECT name FROM tests WHERE id = ?", failure->test_id);
        char *cluster = failure->cluster ? failure->cluster : "";
        if (!g_tree_lookup(by_cluster, cluster))
            g_tree_insert(by_cluster, cluster, g_ptr_array_new());
        g_ptr_array_add(g_tree_lookup(by_cluster, cluster), failure);
    }
    struct past past;
    past_init(&past, db, origin, target);
    past.config = config;
    g_tree_foreach(by_cluster, check_cluster, &past);
    past_clear(&past);
    g_tree_unref(by_cluster);
}

void checked_failure_clear(struct checked_failure *failure)
{
    g_free(failure->cluster);
    g_free(failure->issue);
    g_free(failure->stored_name);
    g_free(failure->reason);
    json_decref(failure->quarantine);
}

/* Runs in a row could be one breakage, so the newest must not be steady. */
static int count_flaky_runs(const struct comparison *comparison, int64_t project_id)
{
    const struct past_failure *newest = &g_array_index(comparison->earlier, struct past_failure, 0);
    struct checked_failure failure = {
        {.test = newest->test, .package = newest->package, .platform = newest->platform},
        .test_id = test_id_find(comparison->past->db, project_id, newest->test)};
    struct test_record record = find_record(comparison, &failure);
    GTree *runs = text_tree_new(NULL, NULL);
    ARRAY_EACH (const struct past_failure, earlier, comparison->earlier)
        if (is_alike(earlier, &failure) && !earlier->nightly && g_strcmp0(earlier->job, newest->job) == 0)
            g_tree_insert(runs, (char *)earlier->run, NULL);
    int count = record.passes && !record.steady ? g_tree_nnodes(runs) : 0;
    g_tree_unref(runs);
    return count;
}

int check_flaky_runs(struct db *db, const struct project *project, const char *cluster_id, const char *branch)
{
    struct report_origin origin = {project->name};
    struct target_branches target = target_branches_choose(project, &origin, (struct branch_hints){branch});
    struct past past;
    past_init(&past, db, &origin, &target);
    struct comparison comparison = {&past, .earlier = past_failures(&past, cluster_id)};
    int count = comparison.earlier->len && !cluster_is_closed(NULL, db, cluster_id)
                    ? count_flaky_runs(&comparison, project_find(db, project->name))
                    : 0;
    g_array_unref(comparison.earlier);
    past_clear(&past);
    json_decref(target.globs);
    return count;
}
