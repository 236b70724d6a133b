#include "worker/task/timeouts.h"

#include <string.h>
#include <sys/sysinfo.h>

enum {
    MARGIN = 20,     /* times the slowest pass */
    SHORTEST_S = 10, /* quick tests vary the most */
    PATIENCE = 6,    /* times the usual timeout */
    COLD_MARGIN = 5, /* times the slowest first pass at a commit, which may have filled caches */
    FIRST_GUESS_S = 30,
    GUESS_GROWTH = 5,
    FULL_HANGS = 2, /* these show that a commit hangs, though nothing has passed */
    MAX_TESTS = 1000,
    MAX_COMMITS = 1000,
};

struct commit_record {
    bool has_passed;
    int hangs;
};

struct test_record {
    bool has_passed, has_hung;
    double slowest_s, slowest_cold_s;
    double load; /* the lowest at which it passed */
    double guess_s;
    GTree *commits;
};

static int compare_keys(const void *a, const void *b, void *unused)
{
    return strcmp(a, b);
}

static void test_record_free(void *test)
{
    g_tree_unref(((struct test_record *)test)->commits);
    g_free(test);
}

/* Forgetting is safe, since it only makes timeouts longer. */
static void *find_or_add(GTree *records, const char *key, size_t size, int most)
{
    void *record = g_tree_lookup(records, key);
    if (record)
        return record;
    if (g_tree_nnodes(records) >= most)
        g_tree_remove_all(records);
    g_tree_insert(records, g_strdup(key), record = g_malloc0(size));
    return record;
}

static struct test_record *find_test(struct timeouts *timeouts, const char *key)
{
    if (!timeouts->tests)
        timeouts->tests = g_tree_new_full(compare_keys, NULL, g_free, test_record_free);
    struct test_record *test = find_or_add(timeouts->tests, key, sizeof *test, MAX_TESTS);
    if (!test->commits)
        *test = (struct test_record){.load = G_MAXDOUBLE,
                                     .guess_s = FIRST_GUESS_S,
                                     .commits = g_tree_new_full(compare_keys, NULL, g_free, g_free)};
    return test;
}

static struct commit_record *find_commit(struct test_record *test, const struct job *job)
{
    return find_or_add(test->commits, job->source.commit, sizeof(struct commit_record), MAX_COMMITS);
}

/* The kernel's figure is at hand, and a run of a trivial test has no time to open a file. */
static double machine_load(void)
{
    struct sysinfo info = {0};
    sysinfo(&info);
    return MAX((double)info.loads[0] / (1 << SI_LOAD_SHIFT) / g_get_num_processors(), 1);
}

char *timeouts_key(const struct job *job)
{
    json_t *parts =
        json_pack("[s,s,b,s?,O?,O?,O?,O?,O?]", job->build.key, job->platform, job->emulated, job->scenario,
                  job->stress, job->test.argv, job->test.env, job->test.host, job->test.tests);
    char *key = json_digest(parts);
    json_decref(parts);
    return key;
}

static void choose(struct timeout *timeout, const struct test_record *test,
                   const struct commit_record *commit)
{
    timeout->is_cold = !commit->has_passed;
    if (!test->has_passed) {
        bool always_hangs = commit->hangs >= FULL_HANGS;
        timeout->kind = always_hangs ? TIMEOUT_PATIENT : TIMEOUT_GUESS;
        timeout->seconds = always_hangs ? PATIENCE * SHORTEST_S * timeout->load : test->guess_s;
        return;
    }
    double typical_s = test->slowest_s > 0 ? test->slowest_s : test->slowest_cold_s;
    double usual_s = MAX(MARGIN * typical_s, SHORTEST_S) * MAX(timeout->load / test->load, 1);
    /* The first overrun may be a test that is sometimes slow, and a new commit may be slow always. */
    bool is_patient = !test->has_hung || (!commit->has_passed && !commit->hangs);
    timeout->kind = is_patient ? TIMEOUT_PATIENT : TIMEOUT_USUAL;
    timeout->seconds = MAX(is_patient ? PATIENCE * usual_s : usual_s,
                           timeout->is_cold ? COLD_MARGIN * test->slowest_cold_s : 0);
}

struct timeout timeouts_next(struct timeouts *timeouts, const char *key, const struct job *job)
{
    if (!job->test.learns_timeout || job->test.timeout_s <= 0)
        return (struct timeout){job->test.timeout_s, TIMEOUT_GIVEN};
    struct timeout timeout = {.load = machine_load()};
    g_mutex_lock(&timeouts->mutex);
    struct test_record *test = find_test(timeouts, key);
    choose(&timeout, test, find_commit(test, job));
    g_mutex_unlock(&timeouts->mutex);
    timeout.seconds = MIN(timeout.seconds, job->test.timeout_s);
    return timeout;
}

static void learn_from_pass(struct test_record *test, struct commit_record *commit,
                            const struct timeout *timeout, double seconds)
{
    double *slowest_s = timeout->is_cold ? &test->slowest_cold_s : &test->slowest_s;
    *slowest_s = MAX(*slowest_s, seconds);
    test->load = MIN(test->load, timeout->load);
    test->has_passed = commit->has_passed = true;
}

/* Whether it was a hang. */
static bool learn_from_overrun(struct test_record *test, struct commit_record *commit,
                               const struct timeout *timeout, double longest_s)
{
    /* Passes in other slots, or a load that rose meanwhile, may call for more time than the run had. */
    struct timeout now = {.load = machine_load()};
    if (timeout->kind == TIMEOUT_GUESS)
        test->guess_s = MAX(test->guess_s, GUESS_GROWTH * timeout->seconds);
    choose(&now, test, commit);
    bool is_sure = timeout->kind != TIMEOUT_GUESS && now.seconds < 2 * timeout->seconds;
    if (!is_sure && timeout->seconds < longest_s)
        return false;
    test->has_hung = true;
    commit->hangs++;
    return true;
}

bool timeouts_learn(struct timeouts *timeouts, const char *key, const struct job *job,
                    const struct timeout *timeout, const struct outcome *outcome, bool passed)
{
    if (timeout->kind == TIMEOUT_GIVEN || (!passed && !outcome->timed_out))
        return true;
    g_mutex_lock(&timeouts->mutex);
    struct test_record *test = find_test(timeouts, key);
    struct commit_record *commit = find_commit(test, job);
    if (passed)
        learn_from_pass(test, commit, timeout, outcome->seconds);
    bool counts = passed || learn_from_overrun(test, commit, timeout, job->test.timeout_s);
    g_mutex_unlock(&timeouts->mutex);
    return counts;
}

void timeouts_clear(struct timeouts *timeouts)
{
    g_clear_pointer(&timeouts->tests, g_tree_unref);
    g_mutex_clear(&timeouts->mutex);
}
