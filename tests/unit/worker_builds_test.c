#include <archive.h>
#include <archive_entry.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/unit/worker_rig.h"
#include "worker/cache/index.h"

#define COUNTED_BUILD "{`build`: {`command`: `echo >>\\`$RIG/builds\\`; cp version out`}}"

static void commit_versions(const char **commits, size_t count, struct rig *rig)
{
    rig_shell(rig, "printf 'out*\\n__pycache__\\n' >.gitignore");
    for (size_t i = 0; i < count; i++)
        commits[i] = rig_commit(rig, "git rev-list --all --count >version");
}

static int builds_made(struct rig *rig)
{
    return atoi(rig_shell(rig, "wc -l <../builds"));
}

static size_t builds_listed(json_t *result)
{
    return json_array_size(json_object_get(result, "builds"));
}

/* Makes the folder's one build look old, as if it had been used for a while. */
static void let_time_pass(struct rig *rig)
{
    rig_shell(
        rig,
        "cd ../cache/builds; sed -i 's/\"settled_us\":[0-9]*/\"settled_us\":0/' index.json; find 0/checkout -exec touch -d @0 {} +");
}

static void the_least_recently_used_build_gives_way(void **state)
{
    struct rig *rig = *state;
    rig->options.cache_builds = 2;
    const char *commits[3];
    commit_versions(commits, 3, rig);
    const struct {
        int commit;
        bool built;
    } steps[] = {{0, true}, {1, true}, {0, false}, {2, true}, {0, false}, {1, true}};
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        json_t *result =
            rig_do(rig, rig_job(rig, commits[steps[i].commit], "cmp out version", COUNTED_BUILD), "done");
        assert_int_equal(json_get_int(result, "passes", 0), 1);
        assert_int_equal(json_get_bool(result, "built"), steps[i].built);
        assert_int_equal(builds_listed(result), MIN(i + 1, 2));
        rig_stop(rig);
    }
}

static void the_cache_keeps_to_its_size(void **state)
{
    struct rig *rig = *state;
    rig->options.cache_bytes = 2500000;
    const char *commits[4];
    commit_versions(commits, 4, rig);
    for (size_t i = 0; i < 3; i++)
        rig_do(rig,
               rig_job(rig, commits[i], "true", "{`build`: {`command`: `head -c 1M /dev/urandom >out`}}"),
               "done");
    assert_string_equal(rig_shell(rig, "find ../cache -name out | wc -l"), "2");
    json_t *large = rig_job(rig, commits[3], "true",
                            "{`build`: {`key`: `large`, `command`: `head -c 3M /dev/urandom >out`}}");
    assert_int_equal(builds_listed(rig_do(rig, large, "done")), 1);
    assert_string_equal(rig_shell(rig, "find ../cache -name out | wc -l"), "1");
}

static void a_rebuild_keeps_ignored_products_and_nothing_else(void **state)
{
    struct rig *rig = *state;
    rig->options.cache_builds = 1;
    const char *commits[2];
    commit_versions(commits, 2, rig);
    const char *build = "{`build`: {`command`: `cat version >>out`}}";
    rig_output(rig, rig_job(rig, commits[0], "echo edit >>.gitignore; touch litter", build));
    let_time_pass(rig);
    assert_string_equal(rig_output(rig, rig_job(rig, commits[1], "cat out*; git status --short", build)),
                        "0\n1");
    json_t *other_key =
        rig_job(rig, commits[1], "cat out", "{`build`: {`key`: `other`, `command`: `cat version >>out`}}");
    assert_string_equal(rig_output(rig, other_key), "1");
}

static void leftovers_never_break_a_build(void **state)
{
    struct rig *rig = *state;
    rig->options.cache_builds = 1;
    const char *tested =
                   rig_commit(rig, "echo 'out*' >.gitignore; echo 'cp /bin/true out; echo >>out.log' >make"),
               *later = rig_commit(rig, "true");
    const char *fussy = rig_commit(rig, "echo 'cp /bin/true out; test ! -e out.log' >make");
    const char *extra = "{`build`: {`command`: `sh make`}, `test`: {`argv`: [`./out`]}}";
    const struct {
        const char *commit, *status, *log_lines;
    } steps[] = {{tested, "done", "1"}, {later, "done", "2"}, {fussy, "done", "0"}};
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        rig_do(rig, rig_job(rig, steps[i].commit, "", extra), steps[i].status);
        assert_string_equal(rig_shell(rig, "cat ../cache/builds/0/checkout/out.log 2>&- | wc -l"),
                            steps[i].log_lines);
        let_time_pass(rig);
    }
}

static void a_clean_build_is_made_unless_its_maker_has_one(void **state)
{
    struct rig *rig = *state;
    rig->options.cache_builds = 1;
    const char *commits[2];
    commit_versions(commits, 2, rig);
    const struct {
        int commit;
        const char *asks, *out;
        bool builds, is_clean;
    } steps[] = {
        {0, "`maker`: `a`", "0", true, true},
        {0, "`maker`: `a`, `clean`: true", "0", false, true},
        {1, "`maker`: `a`", "0\n1", true, false},
        {1, "`maker`: `a`, `clean`: true", "1", true, true},
        {1, "`clean`: true", "1", false, true},
        {1, "`maker`: `b`", "1", false, false},
        {1, "`maker`: `b`, `clean`: true", "1", true, true},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        char *extra = g_strdup_printf("{`build`: {`command`: `cat version >>out`, %s}}", steps[i].asks);
        char *test = g_strdup_printf("test \"$(cat out)\" = '%s'", steps[i].out);
        json_t *result = rig_do(rig, rig_job(rig, commits[steps[i].commit], test, extra), "done");
        assert_int_equal(json_get_int(result, "passes", 0), 1);
        assert_int_equal(json_get_bool(result, "built"), steps[i].builds);
        assert_int_equal(json_get_bool(result, "clean"), steps[i].is_clean);
        let_time_pass(rig);
        g_free(test);
        g_free(extra);
    }
}

static void a_build_from_before_a_restart_is_not_trusted(void **state)
{
    struct rig *rig = *state;
    const char *commit;
    commit_versions(&commit, 1, rig);
    json_t *job = rig_job(rig, commit, "cmp out version", COUNTED_BUILD);
    rig_output(rig, job);
    rig_stop(rig);
    rig_shell(rig, "cd ../cache/builds; : >0/checkout/out; sed -i 's/\"boot\":\"./\"boot\":\"/' index.json");
    rig_output(rig, job);
    assert_int_equal(builds_made(rig), 2);
}

static void what_the_host_lacks_does_not_make_a_commit_untestable(void **state)
{
    struct rig *rig = *state;
    const char *commit = rig_commit(rig, "echo no-such-tool >make");
    const char *cases[][2] = {
        {"{`build`: {`command`: `no-such-tool -j2`}}", "host-fault"},
        {"{`build`: {`command`: `echo 'ld: out: Disk quota exceeded'; false`}}", "host-fault"},
        {"{`build`: {`command`: `./no-such-script`}}", "untestable"},
        {"{`build`: {`command`: `sh make`}}", "untestable"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        rig_do(rig, rig_job(rig, commit, "true", cases[i][0]), cases[i][1]);
}

static void python_never_runs_the_previous_commit(void **state)
{
    struct rig *rig = *state;
    rig->options.cache_builds = 1;
    rig->options.embedded = true;
    rig_shell(rig, "echo __pycache__ >.gitignore");
    const char *commits[] = {rig_commit(rig, "echo 'print(0)' >m.py"),
                             rig_commit(rig, "echo 'print(1)' >m.py")};
    for (int i = 0; i < 8; i++) {
        json_t *job =
            rig_job(rig, commits[i % 2], "/usr/bin/python3 -ES -c 'import m'; test -d __pycache__", NULL);
        assert_int_equal(atoi(rig_output(rig, job)), i % 2);
    }
}

static void slots_share_one_build_and_run_in_it_together(void **state)
{
    struct rig *rig = *state;
    rig->options.slots = 3;
    const char *commit;
    commit_versions(&commit, 1, rig);
    const char *meet =
        "touch \"$RIG\"/slot.$HEISEN_SLOT; until [ $(ls \"$RIG\"/slot.* | wc -l) = 3 ]; do sleep 0.01; done; cmp out version";
    int ids[3];
    for (size_t i = 0; i < G_N_ELEMENTS(ids); i++)
        ids[i] = rig_submit(rig, rig_job(rig, commit, meet, COUNTED_BUILD));
    for (size_t i = 0; i < G_N_ELEMENTS(ids); i++)
        assert_int_equal(json_get_int(rig_result(rig, ids[i]), "passes", 0), 1);
    assert_int_equal(builds_made(rig), 1);
}

static void a_crowded_cache_never_mixes_commits(void **state)
{
    struct rig *rig = *state;
    rig->options.slots = 4;
    rig->options.cache_builds = 2;
    const char *commits[6];
    commit_versions(commits, 6, rig);
    GRand *random = g_rand_new_with_seed(1);
    int ids[40], versions[40];
    for (size_t i = 0; i < G_N_ELEMENTS(ids); i++) {
        versions[i] = g_rand_int_range(random, 0, 6);
        ids[i] = rig_submit(rig, rig_job(rig, commits[versions[i]], "sleep 0.01; cat out", COUNTED_BUILD));
    }
    g_rand_free(random);
    for (size_t i = 0; i < G_N_ELEMENTS(ids); i++)
        assert_int_equal(
            atoi(json_get_text(json_object_get(rig_result(rig, ids[i]), "first_pass"), "output", "-1")),
            versions[i]);
}

static void a_failed_build_is_untestable_and_never_cached(void **state)
{
    struct rig *rig = *state;
    json_t *job = rig_job(rig, rig_commit(rig, "true"), "true",
                          "{`build`: {`command`: `seq 9999; echo broken; exit 2`}}");
    for (int i = 0; i < 2; i++) {
        json_t *result = rig_do(rig, job, "untestable");
        assert_true(json_get_bool(result, "built"));
        assert_contains(json_get_text(result, "message", ""), "9999\nbroken");
        assert_int_equal(builds_listed(result), 0);
    }
}

static void a_killed_worker_leaves_no_process_and_no_half_build(void **state)
{
    struct rig *rig = *state;
    const char *commit;
    commit_versions(&commit, 1, rig);
    json_t *job = rig_job(rig, commit, "cat out",
                          "{`build`: {`command`: `printf begun >>out; [ -e \\`$RIG/pid\\` ] ||"
                          "{ setsid sleep 1000 & echo $! >\\`$RIG/pid\\`; wait; }; echo ' ended' >>out`}}");
    pid_t doomed = fork();
    if (doomed == 0) {
        rig_submit(rig, job);
        pause();
    }
    rig_await(rig, "test -s ../pid");
    kill(doomed, SIGKILL);
    waitpid(doomed, NULL, 0);
    rig_await(rig, "test ! -e /proc/$(cat ../pid)/exe");
    assert_string_equal(rig_output(rig, job), "begun ended");
    rig_shell(rig, "echo damaged >../cache/builds/index.json");
    assert_string_equal(rig_output(rig, job), "begun ended");
}

static size_t first_choice(double cold_s, double warm_s)
{
    struct cache cache = {"/nonexistent", 32, 1000};
    struct cache_index index = cache_index_read(&cache);
    for (size_t i = 0; i < 3; i++)
        *cache_index_entry(&index, i) =
            (struct cache_entry){CACHE_BUILT, "l", .cold_s = cold_s, .warm_s = warm_s};
    GArray *candidates = cache_index_candidates(&cache, &index, "l", true);
    size_t number = g_array_index(candidates, size_t, 0);
    g_array_unref(candidates);
    cache_index_clear(&index);
    return number;
}

static void a_dear_build_is_moved_before_the_cache_is_full(void **state)
{
    assert_int_equal(first_choice(1800, 0), 0);
    assert_int_equal(first_choice(1800, 60), 0);
    assert_int_equal(first_choice(1800, 1700), 3);
    assert_int_equal(first_choice(1, 0), 3);
}

/* For a worker that has never seen the repository. */
static json_t *fetching_job(struct rig *rig, const char *commit, const char *line)
{
    rig_stop(rig);
    rig_shell(rig, "rm -rf ../cache .git");
    rig->options.no_build = true;
    json_t *job = rig_job(rig, commit, line, NULL);
    char *sha256 = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, rig->upload);
    json_object_set_new(json_object_get(job, "build"), "fetch",
                        json_pack("{ss si}", "sha256", sha256, "size", (int)g_bytes_get_size(rig->upload)));
    g_free(sha256);
    return job;
}

static void outputs_reach_a_worker_with_no_checkout(void **state)
{
    struct rig *rig = *state;
    const char *commit =
        rig_commit(rig, "mkdir -p bin/empty; echo 'echo ran' >bin/t; chmod +x bin/t; ln -s t bin/link;"
                        "head -c 9999 /dev/urandom >\"bin/$(printf 'caf\\351')\"; touch source.c");
    const char *listing =
        "bin/link; find . -name .git -prune -o ! -name source.c -print | sort | cksum; cat bin/* 2>&- | cksum";
    const char *expected = rig_shell(rig, listing);
    json_t *build = rig_job(rig, commit, "",
                            "{`test`: null, `build`: {`command`: `mkdir bin/empty`, `outputs`: [`b*`]}}");
    json_t *outputs = json_object_get(rig_do(rig, build, "done"), "outputs");
    assert_string_equal(json_get_text(outputs, "upload", ""), "stored");
    rig_do(rig, rig_job(rig, commit, "", "{`test`: null, `build`: {`outputs`: [`nothing`]}}"), "untestable");

    json_t *job = fetching_job(rig, commit, listing);
    assert_string_equal(json_get_text(json_object_get(json_object_get(job, "build"), "fetch"), "sha256", ""),
                        json_get_text(outputs, "sha256", NULL));
    assert_string_equal(rig_output(rig, job), expected);
    rig_shell(rig, "test -z \"$(find ../cache -name source.c)\"");

    g_bytes_unref(rig->upload);
    rig->upload = g_bytes_new_take(g_malloc0(1 << 16), 1 << 16);
    assert_string_equal(rig_output(rig, job), expected);
    rig_shell(rig, "rm -rf ../cache/builds");
    assert_contains(json_get_text(rig_do(rig, job, "host-fault"), "message", ""), "SHA-256");
}

/* A link to the rig's folder, then an empty file. */
static GBytes *pack_link_and_file(struct rig *rig, const char *name)
{
    enum { ROOM = 1 << 16 };
    size_t size;
    void *bytes = g_malloc(ROOM);
    struct archive *archive = archive_write_new();
    archive_write_set_format_gnutar(archive);
    archive_write_open_memory(archive, bytes, ROOM, &size);
    for (int i = 0; i < 2; i++) {
        struct archive_entry *entry = archive_entry_new();
        archive_entry_set_pathname(entry, i ? name : "link");
        archive_entry_set_symlink(entry, i ? NULL : rig->dir);
        archive_entry_set_mode(entry, (i ? S_IFREG : S_IFLNK) | 0644);
        archive_write_header(archive, entry);
        archive_entry_free(entry);
    }
    archive_write_free(archive);
    return g_bytes_new_take(bytes, size);
}

static void outputs_are_unpacked_only_in_their_folder(void **state)
{
    struct rig *rig = *state;
    const char *commit = rig_commit(rig, "true");
    const char *names[] = {"link/stray", "../stray", rig_shell(rig, "echo \"$RIG/stray\"")};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_bytes_unref(rig->upload);
        rig->upload = pack_link_and_file(rig, names[i]);
        assert_contains(
            json_get_text(rig_do(rig, fetching_job(rig, commit, "true"), "host-fault"), "message", ""),
            "stray");
        assert_string_equal(rig_shell(rig, "find .. -name stray"), "");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_killed_worker_leaves_no_process_and_no_half_build),
        RIG_TEST(the_least_recently_used_build_gives_way),
        RIG_TEST(the_cache_keeps_to_its_size),
        RIG_TEST(a_rebuild_keeps_ignored_products_and_nothing_else),
        RIG_TEST(leftovers_never_break_a_build),
        RIG_TEST(a_clean_build_is_made_unless_its_maker_has_one),
        RIG_TEST(a_build_from_before_a_restart_is_not_trusted),
        RIG_TEST(what_the_host_lacks_does_not_make_a_commit_untestable),
        RIG_TEST(python_never_runs_the_previous_commit),
        RIG_TEST(slots_share_one_build_and_run_in_it_together),
        RIG_TEST(a_crowded_cache_never_mixes_commits),
        RIG_TEST(a_failed_build_is_untestable_and_never_cached),
        cmocka_unit_test(a_dear_build_is_moved_before_the_cache_is_full),
        RIG_TEST(outputs_reach_a_worker_with_no_checkout),
        RIG_TEST(outputs_are_unpacked_only_in_their_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
