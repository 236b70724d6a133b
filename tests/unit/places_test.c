/* How pauses are spelled, and how their lines are followed from commit to commit. */
#include "tests/unit/check.h"

#include "base/files/tree.h"
#include "core/profile/pause.h"
#include "daemon/hunts/axes/lines.h"

static void test_a_pause_reads_back_as_it_is_written(void **state)
{
    static const char *const good[] = {"cache.c:41,1ms", "a b/c.go:7,312us,3", "ns::load(),1.234ms,all",
                                       "x.rs:1,1.000001s", "syscall:futex:wait:main,60s"};
    static const char *const bad[] = {"",          "cache.c:41",   "cache.c,1ms", ":4,1ms",
                                      "a.c:0,1ms", "a.c:4,1",      "a.c:4,0ms",   "a.c:4,-1ms",
                                      "a.c:4,61s", "a.c:4,1e300s", "a.c:4,1ms,0", "a.c:4,1ms,some",
                                      "(),1ms",    "syscall:,1ms", "a\n.c:4,1ms", "a.c:4,1ms,2,3"};
    struct error err;
    json_t *host = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(good); i++) {
        struct job_pause pause = {0};
        assert_worked(pause_add_to_host(host, good[i], &err), &err);
        record_decode(&pause, job_pause_fields, json_array_get(json_object_get(host, "pauses"), i));
        char *text = pause_format(&pause);
        assert_string_equal(text, good[i]);
        g_free(text);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        assert_int_equal(pause_add_to_host(host, bad[i], &err), -1);
    json_decref(host);
}

struct scratch {
    char *folder;
    git_repository *repo;
    GPtrArray *ids;
};

static int open_scratch(void **state)
{
    struct scratch *scratch = *state = g_new0(struct scratch, 1);
    git_libgit2_init();
    scratch->folder = g_dir_make_tmp("heisen-places-XXXXXX", NULL);
    scratch->ids = g_ptr_array_new_with_free_func(g_free);
    return git_repository_init(&scratch->repo, scratch->folder, true);
}

static int close_scratch(void **state)
{
    struct scratch *scratch = *state;
    struct error err;
    git_repository_free(scratch->repo);
    int rc = tree_empty(scratch->folder, NULL, &err) < 0 ? -1 : remove(scratch->folder);
    g_ptr_array_unref(scratch->ids);
    g_free(scratch->folder);
    g_free(scratch);
    git_libgit2_shutdown();
    return rc;
}

/* files has a path and a text for each file, and ends with NULL. */
static const char *commit_of(struct scratch *scratch, const char *const *files)
{
    git_index *index;
    git_oid id;
    git_tree *tree;
    git_signature *author;
    git_repository_index(&index, scratch->repo);
    git_index_clear(index);
    for (; *files; files += 2)
        git_index_add_from_buffer(index, &(git_index_entry){.path = files[0], .mode = GIT_FILEMODE_BLOB},
                                  files[1], strlen(files[1]));
    git_index_write_tree(&id, index);
    git_tree_lookup(&tree, scratch->repo, &id);
    git_signature_new(&author, "Test", "test@example.invalid", 1700000000, 0);
    assert_int_equal(
        git_commit_create(&id, scratch->repo, NULL, author, author, NULL, "Change", tree, 0, NULL), 0);
    g_ptr_array_add(scratch->ids, g_strdup(git_oid_tostr_s(&id)));
    git_signature_free(author);
    git_tree_free(tree);
    git_index_free(index);
    return scratch->ids->pdata[scratch->ids->len - 1];
}

#define COMMIT(...) commit_of(*state, (const char *[]){__VA_ARGS__, NULL})
#define HEAD "#include <pthread.h>\n\nstatic struct entry entry;\nstatic pthread_mutex_t lock;\n\n"
#define SIZE                                                                                          \
    "int size(void)\n{\n    int total = 0;\n    for (int i = 0; i < SLOTS; i++)\n"                    \
    "        total += entry.used[i];\n    if (total > LIMIT)\n        warn(\"the cache is full\");\n" \
    "    return total;\n}\n\n"
#define GET \
    "void get(void)\n{\n    int missing = !entry.loaded;\n    if (missing)\n        load(&entry);\n}\n\n"

/* The line is "load(&entry);". */
static void assert_follows(void **state, const char *to, enum line_fate fate, const char *file, int number)
{
    const char *from = COMMIT("src/cache.c", HEAD SIZE GET, "src/other.c", "int other;\n");
    struct source_line there;
    assert_int_equal(
        line_follow(&there, ((struct scratch *)*state)->repo, from, to, &(struct source_line){"cache.c", 20}),
        fate);
    assert_string_equal(there.file ? there.file : "", file);
    if (there.file)
        assert_int_equal(there.number, number);
    g_free(there.file);
}

static void test_a_line_is_followed_where_it_moves(void **state)
{
    assert_follows(state, COMMIT("src/cache.c", HEAD SIZE GET), LINE_FOUND, "cache.c", 20);
    assert_follows(state, COMMIT("src/cache.c", "/* A cache. */\n" HEAD SIZE GET "int more;\n"), LINE_FOUND,
                   "cache.c", 21);
    assert_follows(state, COMMIT("src/cache.c", HEAD GET SIZE), LINE_FOUND, "cache.c", 10);
    assert_follows(state, COMMIT("lib/store.c", "\n" HEAD SIZE GET), LINE_FOUND, "store.c", 21);
    assert_follows(state, COMMIT("src/cache.c", HEAD SIZE, "src/other.c", "int other;\n\n" GET), LINE_FOUND,
                   "other.c", 7);
}

static void test_a_line_is_followed_when_it_is_reworded(void **state)
{
    const char *to = COMMIT("src/cache.c", HEAD SIZE "void fetch(void)\n{\n    /* Not under the lock. */\n"
                                                     "    bool absent = !slot.ready;\n    if (absent)\n"
                                                     "        fill(&slot);\n}\n\n");
    assert_follows(state, to, LINE_FOUND, "cache.c", 21);
}

static void test_a_line_that_is_gone_is_known_to_be(void **state)
{
    assert_follows(state, COMMIT("src/cache.c", HEAD SIZE "int more = 1 << 20;\n"), LINE_GONE, "cache.c", 16);
    assert_follows(state, COMMIT("src/other.c", "int other;\nint more = 1 << 20;\n"), LINE_GONE, "", 0);
}

/* Each commit inserts and deletes random lines around the one that is followed. */
static void test_a_line_is_followed_through_random_edits(void **state)
{
    enum { LINES = 60, ROUNDS = 30, EDITS = 8 };
    GRand *random = g_rand_new_with_seed(1);
    for (int round = 0; round < ROUNDS; round++) {
        GString *old = g_string_new(NULL), *new = g_string_new(NULL);
        int followed = g_rand_int_range(random, 1, LINES + 1), written = 0, expected = 0;
        for (int line = 1; line <= LINES; line++) {
            g_string_append_printf(old, "    step(%d);\n", line);
            for (; g_rand_int_range(random, 0, LINES) < EDITS; written++)
                g_string_append_printf(new, "    total += %u;\n", g_rand_int(random));
            if (line != followed && g_rand_int_range(random, 0, LINES) < EDITS)
                continue;
            g_string_append_printf(new, "    step(%d);\n", line);
            written++;
            expected = line == followed ? written : expected;
        }
        struct source_line there;
        line_follow(&there, ((struct scratch *)*state)->repo, COMMIT("a.c", old->str),
                    COMMIT("a.c", new->str), &(struct source_line){"a.c", followed});
        assert_int_equal(there.number, expected);
        g_free(there.file);
        g_string_free(old, TRUE);
        g_string_free(new, TRUE);
    }
    g_rand_free(random);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_pause_reads_back_as_it_is_written),
        cmocka_unit_test(test_a_line_is_followed_where_it_moves),
        cmocka_unit_test(test_a_line_is_followed_when_it_is_reworded),
        cmocka_unit_test(test_a_line_that_is_gone_is_known_to_be),
        cmocka_unit_test(test_a_line_is_followed_through_random_edits),
    };
    return cmocka_run_group_tests(tests, open_scratch, close_scratch);
}
