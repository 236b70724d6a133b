/* Launchers, with this host's shell as the target. tests/fleet has real ssh and qemu. */
#include <stdlib.h>

#include "tests/unit/worker_rig.h"
#include "worker/run/launcher.h"

static int load(struct launcher **out, struct rig *rig, const char *text, struct error *err)
{
    char *path = g_build_filename(rig->dir, "launchers", NULL);
    GString *filled = g_string_new(text);
    g_string_replace(filled, "@RIG@", rig->dir, 0);
    assert_true(g_file_set_contents(path, filled->str, -1, NULL));
    int rc = launcher_load(out, path, err);
    g_string_free(filled, TRUE);
    g_free(path);
    return rc;
}

static void use(struct rig *rig, const char *text)
{
    struct launcher *launchers;
    struct error err;
    assert_worked(load(&launchers, rig, text, &err), &err);
    rig->options.launchers = launchers;
}

static int teardown(void **state)
{
    struct launcher *launchers = (struct launcher *)((struct rig *)*state)->options.launchers;
    rig_teardown(state);
    launcher_free(launchers);
    return 0;
}

/* Like ssh, it passes on no variable; and the file "down" cuts the connection. */
static const char REMOTE[] =
    "[linux-arm64]\n"
    "run = sh -c '[ ! -e \"$RIG/down\" ] || exit 255; cd /; env -i PATH=\"$RIG/bin:$PATH\" RIG=\"$RIG\" FAR=far sh -c \"$0\"'\n"
    "folder = @RIG@/it's there\n"
    "deploy = echo >>\"$RIG/deploys\"; cp -R . \"$HEISEN_TARGET\"\n";

static void a_prefix_goes_before_the_test(void **state)
{
    struct rig *rig = *state;
    use(rig, "\xEF\xBB\xBF# a comment\r\n[AArch64]\r\nrun = env 'VIA=qemu-like prefix' \r\n");
    json_t *job = rig_job(rig, rig_commit(rig, "true"), "echo $VIA", "{`emulated`: true}");
    assert_string_equal(rig_output(rig, job), "qemu-like prefix");
    rig_stop(rig);
    char *platforms = json_canonical(json_object_get(rig->last_lease, "platforms"));
    assert_string_equal(platforms, "[{\"emulated\":true,\"name\":\"linux-arm64\"}]");
    g_free(platforms);
}

static void arguments_and_variables_reach_a_target_as_data(void **state)
{
    struct rig *rig = *state;
    use(rig, REMOTE);
    const char *commit = rig_commit(rig, "mkdir 'a b'; touch 'a b/file'");
    GRand *random = g_rand_new_with_seed(1);
    static const char AWKWARD[] = "'\"\\$`;&|*?~ \n\t(){}<>#!%-=a";
    char text[200] = "";
    for (size_t i = 0; i < sizeof text - 2; i++)
        text[i] = AWKWARD[g_rand_int_range(random, 0, sizeof AWKWARD - 1)];
    g_strlcat(text, ".", sizeof text);
    g_rand_free(random);
    json_t *job = rig_job(
        rig, commit,
        "[ \"$0\" = \"$TEXT\" ]; [ \"$FAR\" = \"far:$HEISEN_CHECKOUT\" ]; [ -z \"$RIG\" ];"
        "[ \"$PWD\" = \"$HEISEN_CHECKOUT/a b\" ]; test -d \"$TMPDIR\"; test -e file; printf %s \"$0\"",
        "{`source`: {`folder`: `a b`}, `test`: {`env`: {`FAR`: `{inherited}:{checkout}`, `RIG`: null}}}");
    json_t *test = json_object_get(job, "test");
    json_array_append_new(json_object_get(test, "argv"), json_string(text));
    json_object_set_new(json_object_get(test, "env"), "TEXT", json_string(text));
    assert_string_equal(rig_output(rig, job), text);
}

static void a_build_is_deployed_once_unless_the_target_loses_it(void **state)
{
    struct rig *rig = *state;
    use(rig, REMOTE);
    rig->options.cache_builds = 1;
    const char *old = rig_commit(rig, "touch old"), *new = rig_commit(rig, "mv old new");
    const char *line = "ls; wc -l <\"$RIG/deploys\"";
    assert_string_equal(rig_output(rig, rig_job(rig, old, line, NULL)), "old\n1");
    assert_string_equal(rig_output(rig, rig_job(rig, old, line, NULL)), "old\n1");
    assert_string_equal(rig_output(rig, rig_job(rig, new, line, NULL)), "new\n2");
    rig_shell(rig, "rm -r ../it*");
    assert_string_equal(rig_output(rig, rig_job(rig, new, line, NULL)), "new\n3");
}

static void a_lost_target_is_not_a_failed_test(void **state)
{
    struct rig *rig = *state;
    use(rig, REMOTE);
    const char *commit = rig_commit(rig, "true");
    json_t *failures =
        json_object_get(rig_do(rig, rig_job(rig, commit, "exit 255", NULL), "done"), "failures");
    assert_int_equal(json_get_int(json_array_get(failures, 0), "exit_code", 0), 255);
    rig_do(rig, rig_job(rig, commit, "", "{`test`: {`argv`: [`no-such-program`]}}"), "host-fault");
    rig_do(rig, rig_job(rig, commit, "", "{`test`: {`argv`: [`./missing`]}}"), "absent");
    json_t *result = rig_do(rig, rig_job(rig, commit, "touch \"$RIG/down\"", "{`runs`: 2}"), "host-fault");
    assert_contains(json_get_text(result, "message", ""), "lost the target");
    assert_int_equal(json_array_size(json_object_get(result, "failures")), 0);
}

static void a_target_returns_the_files_that_a_run_wrote(void **state)
{
    struct rig *rig = *state;
    use(rig, REMOTE);
    json_t *job = rig_job(rig, rig_commit(rig, "touch old.xml"),
                          "printf a >new.xml; printf b >\"$TMPDIR/core\"; touch other; echo broken;"
                          "setsid sleep 1000 & false",
                          "{`test`: {`collect`: [`*.xml`, `core`]}}");
    json_t *run = json_array_get(json_object_get(rig_do(rig, job, "done"), "failures"), 0);
    char *files = json_canonical(json_object_get(run, "files"));
    assert_string_equal(
        files, "[{\"base64\":\"Yg==\",\"name\":\"core\"},{\"base64\":\"YQ==\",\"name\":\"new.xml\"}]");
    assert_string_equal(json_get_text(run, "output", ""), "broken\n");
    g_free(files);
}

static void host_pressure_reaches_a_target_or_nothing_runs(void **state)
{
    struct rig *rig = *state;
    use(rig, REMOTE);
    const char *commit = rig_commit(rig, "true");
    const char *pressed = "{`test`: {`host`: {`pin`: true, `nice`: 3, `contention`: 2}}}";
    json_t *job = rig_job(
        rig, commit, "nproc; nice; grep -ls \"^PPid:.$PPID$\" /proc/[0-9]*/status >\"$RIG/siblings\" || true",
        pressed);
    assert_string_equal(rig_output(rig, job), rig_shell(rig, "echo 1; nice -n 3 nice"));
    assert_string_equal(rig_shell(rig, "wc -l <../siblings"), "3");
    rig_await(rig, "for status in $(cat ../siblings); do test ! -e ${status%/*}/exe; done");

    rig_shell(rig, "mkdir ../bin; ln -s /bin/false ../bin/taskset");
    json_t *result = rig_do(rig, job, "host-fault");
    assert_contains(json_get_text(result, "message", ""), "cannot apply host pressure");
    assert_int_equal(json_get_int(result, "passes", 0), 0);
}

static void the_kill_command_follows_a_timeout(void **state)
{
    struct rig *rig = *state;
    use(rig, "[linux-arm64]\nrun = env\nkill = echo $HEISEN_RUN >\"$RIG/killed\"\n");
    const char *commit = rig_commit(rig, "true");
    rig_output(rig, rig_job(rig, commit, "true", NULL));
    rig_shell(rig, "test ! -e ../killed");
    rig_do(rig, rig_job(rig, commit, "sleep 1000", "{`test`: {`timeout_s`: 0.05}}"), "done");
    rig_shell(rig, "grep -x '[0-9a-f]\\{16\\}' ../killed");
}

static void mistakes_in_the_file_are_named(void **state)
{
    const char *cases[][2] = {
        {"", "expected a platform"},
        {"[sparc]\nrun = x", "not a platform"},
        {"[arm]\nrnu = x", "unknown key 'rnu'"},
        {"[arm]\nemulated = true", "run = "},
        {"[arm]\nrun = ", "run = "},
        {"[arm]\nrun = ssh\u00A0board", "no-break space"},
        {"[arm]\nrun = 'x", "quote"},
        {"[arm]\nrun = x\nemulated = maybe", "emulated"},
        {"[arm]\nrun = x\nfolder = /x", "go together"},
        {"[arm]\nrun = x\nfolder = x\ndeploy = y", "absolute"},
        {"[arm]\nrun = /usr/bin/ssh board", "needs folder and deploy"},
        {"\xFF\xFE[", "not UTF-8"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct launcher *launchers;
        struct error err;
        assert_int_equal(load(&launchers, *state, cases[i][0], &err), -1);
        assert_contains(err.message, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_prefix_goes_before_the_test, rig_setup, teardown),
        cmocka_unit_test_setup_teardown(arguments_and_variables_reach_a_target_as_data, rig_setup, teardown),
        cmocka_unit_test_setup_teardown(a_build_is_deployed_once_unless_the_target_loses_it, rig_setup,
                                        teardown),
        cmocka_unit_test_setup_teardown(a_lost_target_is_not_a_failed_test, rig_setup, teardown),
        cmocka_unit_test_setup_teardown(a_target_returns_the_files_that_a_run_wrote, rig_setup, teardown),
        cmocka_unit_test_setup_teardown(host_pressure_reaches_a_target_or_nothing_runs, rig_setup, teardown),
        cmocka_unit_test_setup_teardown(the_kill_command_follows_a_timeout, rig_setup, teardown),
        RIG_TEST(mistakes_in_the_file_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
