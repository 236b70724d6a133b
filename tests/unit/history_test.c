/* The history that a hunt searches, against reachability worked out the slow way, on random graphs. */
#include "tests/unit/check.h"

#include "daemon/hunts/axes/history.h"

enum { COMMITS = 60, GRAPHS = 12, RANGES = 40 };

struct graph {
    char *folder;
    git_repository *repo;
    git_oid ids[COMMITS];
    uint64_t ancestors[COMMITS]; /* bit i: commit i is this one, or comes before it */
    unsigned parent_counts[COMMITS];
};

/* Clocks are wrong at random, as they are after rebases and imports. */
static void add_commit(struct graph *graph, int index, const git_tree *tree, GRand *rng)
{
    git_commit *parents[2] = {0};
    int first = g_rand_int_range(rng, MAX(0, index - 4), MAX(1, index));
    int second = g_rand_int_range(rng, MAX(0, index - 8), MAX(1, index));
    unsigned count = index == 0 ? 0 : first != second && g_rand_boolean(rng) ? 2 : 1;
    graph->ancestors[index] = UINT64_C(1) << index;
    graph->parent_counts[index] = count;
    for (unsigned n = 0; n < count; n++) {
        git_commit_lookup(&parents[n], graph->repo, &graph->ids[n ? second : first]);
        graph->ancestors[index] |= graph->ancestors[n ? second : first];
    }
    git_signature *author;
    char message[16];
    g_snprintf(message, sizeof message, "%d", index);
    git_signature_new(&author, "Test", "test@example.invalid",
                      1700000000 + index + g_rand_int_range(rng, -30, 30), 0);
    assert_int_equal(git_commit_create(&graph->ids[index], graph->repo, NULL, author, author, NULL, message,
                                       tree, count, (const git_commit **)parents),
                     0);
    git_signature_free(author);
    git_commit_free(parents[0]);
    git_commit_free(parents[1]);
}

static void make_graph(struct graph *graph, GRand *rng)
{
    git_treebuilder *builder;
    git_oid empty;
    git_tree *tree;
    graph->folder = g_dir_make_tmp("heisen-history-XXXXXX", NULL);
    assert_int_equal(git_repository_init(&graph->repo, graph->folder, true), 0);
    git_treebuilder_new(&builder, graph->repo, NULL);
    git_treebuilder_write(&empty, builder);
    git_tree_lookup(&tree, graph->repo, &empty);
    for (int index = 0; index < COMMITS; index++)
        add_commit(graph, index, tree, rng);
    git_tree_free(tree);
    git_treebuilder_free(builder);
}

static void check_range(const struct graph *graph, int old, int new)
{
    uint64_t wanted = graph->ancestors[new] & ~(old < 0 ? 0 : graph->ancestors[old]);
    json_t *ends = json_pack("[s*]", old < 0 ? NULL : git_oid_tostr_s(&graph->ids[old]));
    char *newest = g_strdup(git_oid_tostr_s(&graph->ids[new]));
    struct history history = {0};
    struct error err;
    assert_int_equal(history_load(&history, graph->repo, ends, false, newest, &err), wanted ? 0 : -1);
    for (int i = 0; wanted && i < COMMITS; i++) {
        int32_t index = history_index(&history, git_oid_tostr_s(&graph->ids[i]));
        bool candidate = index != PLAN_NONE && !history.commits[index].boundary;
        assert_int_equal(candidate, wanted >> i & 1);
        if (!candidate)
            continue;
        assert_int_equal(history.commits[index].parent_count, graph->parent_counts[i]);
        for (int32_t n = 0; n < history.commits[index].parent_count; n++)
            assert_in_range(history.commits[index].parents[n], 0, index - 1);
    }
    if (wanted)
        assert_string_equal(history.ids[history.count - 1], newest);
    history_clear(&history);
    g_free(newest);
    json_decref(ends);
}

static void a_range_is_what_only_the_new_end_reaches(void **state)
{
    GRand *rng = g_rand_new_with_seed(3);
    git_libgit2_init();
    for (int round = 0; round < GRAPHS; round++) {
        struct graph graph;
        make_graph(&graph, rng);
        for (int range = 0; range < RANGES; range++)
            check_range(&graph, g_rand_int_range(rng, -1, COMMITS), g_rand_int_range(rng, 0, COMMITS));
        git_repository_free(graph.repo);
        g_spawn_sync(NULL, (char *[]){"rm", "-rf", graph.folder, NULL}, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL,
                     NULL, NULL, NULL, NULL);
        g_free(graph.folder);
    }
    git_libgit2_shutdown();
    g_rand_free(rng);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_range_is_what_only_the_new_end_reaches)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
