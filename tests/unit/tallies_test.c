#include <glib/gstdio.h>

#include "daemon/clusters/failures.h"
#include "daemon/clusters/signatures.h"
#include "daemon/common/app/clock.h"
#include "daemon/common/app/projects.h"
#include "daemon/common/store/store.h"
#include "tests/unit/check.h"

enum { FAILURES = 200, DAYS = 40, SEEDS = 5 };

static const char *pick(GRand *rng, const char *one, const char *other)
{
    return g_rand_boolean(rng) ? one : other;
}

static void record(struct db *db, GRand *rng, const char *key)
{
    int64_t seen_at = 1800000000 + g_rand_int_range(rng, 0, DAYS * SECONDS_PER_DAY);
    const char *arch = pick(rng, "arm", NULL), *branch = pick(rng, "main", "next"),
               *line = pick(rng, "a", "b");
    /* One test leads by far, as a tie may go either way. */
    const char *test = pick(rng, "main", pick(rng, "main", pick(rng, "other", NULL)));
    int64_t project = project_id(db, PROJECT_DEFAULT);
    int64_t report = db_insert(
        db,
        "INSERT INTO reports (project_id, identity, branch, attempt, platform, pull_request, backfill, tests,"
        " failed, skipped, created_at, received_at) VALUES (?, hex(randomblob(16)), ?, 1, ?, ?, 0, 1, 1, 0, ?, 0)",
        project, branch, arch, g_rand_boolean(rng), seen_at);
    struct failure failure = {
        .test = (char *)test, .kind = "assert", .key = (char *)key, .line = (char *)line, .excerpt = "text"};
    failure_record(db, &failure,
                   &(struct sighting){project, report, .context = &(struct scan_context){0}, .arch = arch,
                                      .seen_at = seen_at});
}

/* Every roll-up, after some failures have gone to a second signature: at once, or by a move. */
static char *roll_ups(guint32 seed, bool by_move)
{
    char *folder = g_dir_make_tmp(NULL, NULL), *path = g_build_filename(folder, "heisen.db", NULL);
    struct store *store;
    struct error err;
    assert_worked(store_open(&store, path, &err), &err);
    struct db *db = store_write(store);
    GRand *rng = g_rand_new_with_seed(seed);
    json_t *strays = json_array();
    record(db, rng, "first");
    record(db, rng, "second");
    for (int id = 3; id <= FAILURES; id++) {
        bool strayed = g_rand_boolean(rng);
        record(db, rng, strayed && !by_move ? "second" : "first");
        if (strayed && by_move)
            json_array_append_new(strays, json_integer(id));
    }
    failures_move(db, strays, 2);
    if (by_move)
        signature_recount(db, 1);
    char *text = db_text(
        db,
        "SELECT json_array((SELECT json_group_array(json_array(line, failures, rerun_failures, first_seen,"
        "  last_seen, round(impact, 6), main_test_id)) FROM (SELECT * FROM signatures ORDER BY id)),"
        " (SELECT json_group_array(json_array(signature_id, facet, value, failures)) FROM tallies),"
        " (SELECT json_group_array(json_array(branch, arch, signature_id, failures, last_seen / 86400,"
        "  (SELECT group_concat(key || ':' || value) FROM (SELECT * FROM json_each(days) ORDER BY key)))) FROM place_tallies),"
        " (SELECT json_group_array(json_array(day, test_id, platform, signature_id, hits)) FROM hit_days WHERE hits))");
    assert_worked(store_end(store, db, 0, &err), &err);
    json_decref(strays);
    g_rand_free(rng);
    store_close(store);
    g_unlink(path);
    g_rmdir(folder);
    g_free(path);
    g_free(folder);
    return text;
}

static void moved_failures_count_as_if_they_had_always_been_there(void **state)
{
    for (guint32 seed = 1; seed <= SEEDS; seed++) {
        char *direct = roll_ups(seed, false), *moved = roll_ups(seed, true);
        assert_string_equal(direct, moved);
        g_free(moved);
        g_free(direct);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(moved_failures_count_as_if_they_had_always_been_there)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
