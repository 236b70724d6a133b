#include <stdlib.h>

#include "tests/unit/worker_rig.h"

static const char SNAPSHOT[] = "find . -type f -printf '%p %T@ %s\\n' | sort | cksum";

static json_t *from_folder(struct rig *rig, json_t *job, const char *name)
{
    json_object_set_new(json_object_get(job, "source"), "repository", json_sprintf("%s/%s", rig->dir, name));
    return job;
}

static void the_users_repository_is_only_read(void **state)
{
    struct rig *rig = *state;
    rig->options.embedded = true;
    const char *first = rig_commit(rig, "echo one >file");
    const char *dropped = rig_commit(rig, "git tag v1; echo two >file");
    rig_shell(rig, "git reset -q --hard HEAD^; echo edited >file");
    const char *before = rig_shell(rig, SNAPSHOT);

    char *git_dir = g_build_filename(rig->repo, ".git", NULL),
         *index = g_build_filename(git_dir, "index", NULL);
    setenv("GIT_DIR", git_dir, 1);
    setenv("GIT_INDEX_FILE", index, 1);
    const char *at_first = rig_output(rig, rig_job(rig, first, "cat file; git describe --tags", NULL));
    const char *at_dropped = rig_output(rig, rig_job(rig, dropped, "cat file; git count-objects", NULL));
    rig_stop(rig);
    unsetenv("GIT_DIR");
    unsetenv("GIT_INDEX_FILE");
    g_free(git_dir);
    g_free(index);

    assert_string_equal(at_first, "one\nv1");
    assert_contains(at_dropped, "two\n0 objects");
    assert_string_equal(rig_shell(rig, SNAPSHOT), before);
}

static void any_kind_of_clone_can_be_borrowed(void **state)
{
    struct rig *rig = *state;
    rig->options.embedded = true;
    const char *old = rig_commit(rig, "echo one >file"), *new = rig_commit(rig, "echo two >file");
    rig_shell(rig, "git config uploadpack.allowFilter true; git worktree add -q --detach ../linked;"
                   "git clone -q --depth 1 \"file://$PWD\" ../shallow;"
                   "git clone -q -o upstream --filter=blob:none \"file://$PWD\" ../partial");
    assert_string_equal(rig_output(rig, from_folder(rig, rig_job(rig, old, "cat file", NULL), "linked")),
                        "one");
    assert_string_equal(rig_output(rig, from_folder(rig, rig_job(rig, old, "cat file", NULL), "partial")),
                        "one");
    json_t *history = rig_job(rig, new, "git rev-list --count HEAD", NULL);
    assert_string_equal(rig_output(rig, from_folder(rig, history, "shallow")), "1");
}

static void sha256_repositories_work(void **state)
{
    struct rig *rig = *state;
    const char *commit = rig_commit(rig, "rm -rf .git; git init -q --object-format=sha256; echo one >file");
    assert_string_equal(rig_output(rig, rig_job(rig, commit, "cat file", NULL)), "one");
}

static void only_commits_on_the_branches_are_built(void **state)
{
    struct rig *rig = *state;
    const char *limit = "{`source`: {`branches`: [`main`, `release/*`]}}";
    const char *base = rig_commit(rig, "true");
    const char *fork = rig_commit(rig, "git checkout -qb fork/main; touch fork");
    rig_do(rig, rig_job(rig, base, "true", limit), "done");
    rig_do(rig, rig_job(rig, fork, "true", NULL), "done");
    rig_do(rig, rig_job(rig, fork, "touch \"$RIG/ran\"", limit), "refused");
    rig_do(rig, rig_job(rig, base, "touch \"$RIG/ran\"", "{`source`: {`branches`: []}}"), "refused");
    rig_do(rig, rig_job(rig, "0123456789012345678901234567890123456789", "true", limit), "refused");
    rig_shell(rig, "test ! -e ../ran");
    const char *later = rig_commit(rig, "git checkout -qb release/2 main; touch later");
    rig_do(rig, rig_job(rig, later, "true", limit), "done");
}

static void a_failed_fetch_is_the_hosts_fault(void **state)
{
    struct rig *rig = *state;
    json_t *job = rig_job(rig, rig_commit(rig, "true"), "true", "{`source`: {`branches`: [`main`]}}");
    json_t *result = rig_do(rig, from_folder(rig, job, "gone"), "host-fault");
    assert_contains(json_get_text(result, "message", ""), "cannot fetch");
}

static void a_killed_fetch_leaves_no_lock_in_the_way(void **state)
{
    struct rig *rig = *state;
    rig_do(rig, rig_job(rig, rig_commit(rig, "true"), "true", NULL), "done");
    rig_shell(
        rig,
        "cd ../cache/mirrors/*.git; touch refs/heads/main.lock packed-refs.lock objects/pack/tmp_pack_x");
    rig_do(rig, rig_job(rig, rig_commit(rig, "touch new"), "true", NULL), "done");
    assert_string_equal(rig_shell(rig, "find ../cache -name 'tmp_pack*'"), "");
}

static void check_submodules(struct rig *rig, const char *after_committing)
{
    rig->options.cache_builds = 1;
    const char *old = rig_commit(rig, "git init -q ../library; echo one >../library/file;"
                                      "git -C ../library add .; git -C ../library commit -qm one;"
                                      "git -c protocol.file.allow=always submodule -q add ../library 2>&1");
    const char *new = rig_commit(rig, "echo two >../library/file; git -C ../library commit -qam two;"
                                      "git -C library pull -q");
    rig_shell(rig, after_committing);
    const char *line = "cat library/*; echo edit >>library/file; echo litter >library/litter";
    assert_string_equal(rig_output(rig, rig_job(rig, old, line, NULL)), "one");
    assert_string_equal(rig_output(rig, rig_job(rig, new, line, NULL)), "two");
}

static void submodules_follow_the_commit(void **state)
{
    check_submodules(*state, "true");
}

static void the_users_submodules_need_no_network(void **state)
{
    struct rig *rig = *state;
    rig->options.embedded = true;
    check_submodules(rig, "rm -rf ../library");
}

static void a_commit_that_no_host_could_check_out_is_untestable(void **state)
{
    struct rig *rig = *state;
    const char *commit =
        rig_commit(rig, "git init -q ../library; git -C ../library commit -qm one --allow-empty;"
                        "git -c protocol.file.allow=always submodule -q add ../library 2>&1");
    rig_shell(rig, "mv ../library ../moved");
    rig_do(rig, rig_job(rig, commit, "true", NULL), "host-fault");
    rig_shell(rig, "git init -q ../library; git -C ../library commit -qm rewritten --allow-empty");
    rig_do(rig, rig_job(rig, commit, "true", NULL), "untestable");
    const char *long_name =
        rig_shell(rig, "printf '100644 blob %s\\t%0300d' $(git hash-object -w /dev/null) 0 |"
                       "git mktree | xargs git commit-tree -m long | tee ../long;"
                       "git branch long $(cat ../long)");
    rig_do(rig, rig_job(rig, long_name, "true", NULL), "untestable");
    rig_do(rig,
           rig_job(rig, rig_commit(rig, "git rm -q library; touch -- '-a\n\377'"), "test -e ./-a*", NULL),
           "done");
}

static void a_shallow_mirror_deepens_with_its_source(void **state)
{
    struct rig *rig = *state;
    const char *limit = "{`source`: {`branches`: [`main`]}}";
    const char *old = rig_commit(rig, "true"), *new = rig_commit(rig, "true");
    rig_shell(rig, "git clone -q --depth 1 \"file://$PWD\" ../shallow");
    rig_do(rig, from_folder(rig, rig_job(rig, new, "true", limit), "shallow"), "done");
    rig_do(rig, from_folder(rig, rig_job(rig, old, "true", limit), "shallow"), "refused");
    rig_shell(rig, "git -C ../shallow fetch -q --unshallow");
    rig_do(rig, from_folder(rig, rig_job(rig, old, "true", limit), "shallow"), "done");
}

static void files_and_patches_are_carried_and_never_leak(void **state)
{
    struct rig *rig = *state;
    rig->options.cache_builds = 1;
    const char *first = rig_commit(rig, "echo one >file; echo '*.env' >.gitignore");
    const char *second = rig_commit(rig, "touch other"), *clash = rig_commit(rig, "echo clash >file");
    const char *patch = rig_shell(rig, "git checkout -q main~2; echo patched >file; echo added >added.env;"
                                       "git add -f .; git diff --cached | base64 -w0; git checkout -qf main");
    json_t *job = rig_job(rig, first, "cat file added.env; deep/run.env",
                          "{`build`: {`key`: `carried`}, `source`: {`files`: [{`path`: `deep/run.env`,"
                          "`base64`: `ZWNobyBjYXJyaWVkCg==`, `executable`: true}]}}");
    json_t *source = json_object_get(job, "source");
    json_object_set_new(source, "patch", json_string(patch));
    assert_string_equal(rig_output(rig, job), "patched\nadded\ncarried");
    json_object_set_new(source, "commit", json_string(second));
    assert_string_equal(rig_output(rig, job), "patched\nadded\ncarried");
    assert_string_equal(rig_output(rig, rig_job(rig, second, "ls; cat file", NULL)), "file\nother\none");
    json_object_set_new(source, "commit", json_string(clash));
    assert_contains(json_get_text(rig_do(rig, job, "untestable"), "message", ""), "patch does not apply");
}

static void carried_files_stay_in_the_checkout(void **state)
{
    struct rig *rig = *state;
    const char *commit =
        rig_commit(rig, "mkdir ../outside; ln -s \"$RIG/outside\" out; ln -s \"$RIG/outside/f\" f");
    rig_do(rig, rig_job(rig, commit, "true", "{`source`: {`files`: [{`path`: `out/f`}]}}"), "untestable");
    rig_do(rig, rig_job(rig, commit, "true", "{`source`: {`files`: [{`path`: `../f`}]}}"), "untestable");
    rig_output(rig, rig_job(rig, commit, "test ! -L f", "{`source`: {`files`: [{`path`: `f`}]}}"));
    assert_string_equal(rig_shell(rig, "ls ../outside"), "");
}

static void malformed_jobs_are_turned_down(void **state)
{
    struct rig *rig = *state;
    const char *commit = rig_commit(rig, "true");
    const char *mistakes[] = {
        "{`source`: {`commit`: `--help`}}", "{`source`: {`folder`: `../..`}}",
        "{`source`: {`in_place`: `/`}}",    "{`test`: {`argv`: []}}",
        "{`test`: {`env`: {`A=B`: ``}}}",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++)
        rig_do(rig, rig_job(rig, commit, "true", mistakes[i]), "host-fault");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(the_users_repository_is_only_read),
        RIG_TEST(any_kind_of_clone_can_be_borrowed),
        RIG_TEST(sha256_repositories_work),
        RIG_TEST(only_commits_on_the_branches_are_built),
        RIG_TEST(a_failed_fetch_is_the_hosts_fault),
        RIG_TEST(a_killed_fetch_leaves_no_lock_in_the_way),
        RIG_TEST(submodules_follow_the_commit),
        RIG_TEST(the_users_submodules_need_no_network),
        RIG_TEST(a_commit_that_no_host_could_check_out_is_untestable),
        RIG_TEST(a_shallow_mirror_deepens_with_its_source),
        RIG_TEST(files_and_patches_are_carried_and_never_leak),
        RIG_TEST(carried_files_stay_in_the_checkout),
        RIG_TEST(malformed_jobs_are_turned_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
