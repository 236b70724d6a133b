#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/protocol.h"
#include "tests/unit/worker_rig.h"

/* Leaves processes that have left the group, the session, their parent and their environment. */
#define DETACH                                                                                 \
    "(setsid env -i sh -c 'echo $$ >>\"$0\"; exec sleep 1000' \"$RIG/pids\" &); sleep 1000 & " \
    "echo $! >>\"$RIG/pids\"; until [ \"$(wc -l <\"$RIG/pids\")\" = 2 ]; do sleep 0.01; done; "
#define NONE_LEFT "for pid in $(cat ../pids); do test ! -e /proc/$pid/exe; done"

static json_t *job(struct rig *rig, const char *line, const char *extra)
{
    json_t *made = rig_job(rig, "", line, extra);
    rig->options.embedded = true;
    json_object_set_new(made, "source", json_pack("{ss}", "in_place", rig->repo));
    return made;
}

static json_t *program(struct rig *rig, const char *name)
{
    json_t *made = job(rig, "", NULL);
    json_object_set_new(json_object_get(made, "test"), "argv", json_pack("[s]", name));
    return made;
}

static json_t *failures_of(json_t *result)
{
    return json_object_get(result, "failures");
}

static json_t *first_failure(struct rig *rig, json_t *made)
{
    json_t *failure = json_array_get(failures_of(rig_do(rig, made, "done")), 0);
    assert_non_null(failure);
    return failure;
}

static void a_batch_ends_at_its_first_limit(void **state)
{
    struct rig *rig = *state;
    const char *every_third = "echo >>count; n=$(wc -l <count); echo run $n; [ $((n % 3)) != 0 ]";
    json_t *result = rig_do(rig, job(rig, every_third, "{`runs`: 9}"), "done");
    assert_int_equal(json_get_int(result, "passes", 0), 6);
    assert_int_equal(json_array_size(failures_of(result)), 3);
    assert_string_equal(json_get_text(json_object_get(result, "first_pass"), "output", ""), "run 1\n");
    assert_string_equal(json_get_text(json_array_get(failures_of(result), 2), "output", ""), "run 9\n");

    result = rig_do(rig, job(rig, every_third, "{`runs`: 9, `stop_at_failure`: true}"), "done");
    assert_int_equal(json_get_int(result, "passes", 0), 2);
    assert_int_equal(json_array_size(failures_of(result)), 1);
    result = rig_do(rig, job(rig, "true", "{`runs`: 1000000, `max_seconds`: 1e-9}"), "done");
    assert_int_equal(json_get_int(result, "passes", 0), 1);
}

static void each_ending_is_told_apart(void **state)
{
    struct rig *rig = *state;
    rig_output(rig, job(rig, "exit 100", "{`test`: {`pass_codes`: [100]}}"));
    json_t *zero = first_failure(rig, job(rig, "true", "{`test`: {`pass_codes`: [100]}}"));
    assert_int_equal(json_get_int(zero, "exit_code", -1), 0);
    assert_int_equal(json_get_int(first_failure(rig, job(rig, "kill -USR1 $$", NULL)), "signal", 0), SIGUSR1);
    json_t *hang = first_failure(rig, job(rig, "sleep 1000", "{`test`: {`timeout_s`: 0.05}}"));
    assert_true(json_get_bool(hang, "timed_out"));
    rig_do(rig, job(rig, "exit 125", NULL), "untestable");
    rig_do(rig, program(rig, "./missing"), "absent");
    rig_do(rig, program(rig, "no-such-program-on-this-host"), "host-fault");
    json_t *elsewhere = job(rig, "true", NULL);
    json_object_set_new(json_object_get(elsewhere, "source"), "folder", json_string("missing"));
    rig_do(rig, elsewhere, "absent");
}

static void a_killed_test_has_failed_unless_the_worker_was_killed_too(void **state)
{
    struct rig *rig = *state;
    const char *deaths[] = {"kill -TERM $PPID $$", "trap 'exit 1' TERM; kill -TERM $PPID $$"};
    const char *commit = rig_commit(rig, "touch file");
    for (size_t i = 0; i < G_N_ELEMENTS(deaths); i++)
        assert_int_equal(
            json_array_size(failures_of(rig_do(rig, rig_job(rig, commit, deaths[i], NULL), "host-fault"))),
            0);
    rig_do(rig, rig_job(rig, commit, "true", "{`build`: {`key`: `killed`, `command`: `kill -KILL $$`}}"),
           "host-fault");
    const char *own[] = {"kill -KILL $$", "kill -TERM $$", "kill 0", "exit 137"};
    for (size_t i = 0; i < G_N_ELEMENTS(own); i++)
        assert_int_equal(
            json_array_size(failures_of(rig_do(rig, rig_job(rig, commit, own[i], NULL), "done"))), 1);
}

static void nothing_outlives_a_run(void **state)
{
    struct rig *rig = *state;
    rig->options.slots = 2;
    int bystander = rig_submit(rig, job(rig, "touch up; until [ -e go ]; do sleep 0.01; done", NULL));
    rig_await(rig, "test -e up");
    rig_output(rig, job(rig, DETACH, NULL));
    rig_shell(rig, NONE_LEFT "; rm ../pids");
    rig_do(rig, job(rig, DETACH "kill -KILL $PPID; wait", NULL), "host-fault");
    rig_shell(rig, NONE_LEFT "; touch go");
    assert_int_equal(json_get_int(rig_result(rig, bystander), "passes", 0), 1);
    for (int slot = 0; slot < 4; slot++)
        rig_output(rig, job(rig, "true", NULL));
}

static void stopping_keeps_finished_runs_and_counts_no_other(void **state)
{
    struct rig *rig = *state;
    int id =
        rig_submit(rig, job(rig, "echo >>count; [ $(wc -l <count) = 4 ] || exit 0; " DETACH "touch up; wait",
                            "{`runs`: 100}"));
    rig_await(rig, "test -e up");
    rig_stop(rig);
    json_t *result = rig_result(rig, id);
    assert_string_equal(json_get_text(result, "status", ""), "done");
    assert_int_equal(json_get_int(result, "passes", 0), 3);
    assert_int_equal(json_array_size(failures_of(result)), 0);
    assert_int_equal(rig->leaves, 1);
    rig_shell(rig, NONE_LEFT);
}

static void a_run_inherits_no_secret_descriptor_or_signal_setting(void **state)
{
    struct rig *rig = *state;
    setenv("HEISEN_TOKEN", "secret", 1);
    setenv("KEPT", "{checkout}", 1);
    setenv("DROPPED", "1", 1);
    int leaked = open("/dev/null", O_RDONLY);
    void (*before)(int) = signal(SIGINT, SIG_IGN);
    const char *seen = rig_output(
        rig,
        job(rig,
            "echo \"${HEISEN_TOKEN-unset} ${DROPPED-unset} $NEW\"; [ \"$KEPT\" = \"$HEISEN_CHECKOUT/bin:{checkout}\" ];"
            "[ \"$PWD\" = \"$RIG/repo\" ]; cat; ls /proc/self/fd",
            "{`test`: {`env`: {`KEPT`: `{checkout}/bin:{inherited}`, `NEW`: `<{inherited}>`, `DROPPED`: null}}}"));
    assert_string_equal(seen, "unset unset <>\n0\n1\n2\n3"); /* 3 is ls's own */
    assert_int_equal(json_get_int(first_failure(rig, job(rig, "kill -INT $$", NULL)), "signal", 0), SIGINT);
    assert_contains(
        rig_output(rig, job(rig, "", "{`test`: {`argv`: [`grep`, `SigBlk`, `/proc/self/status`]}}")),
        "0000000000000000");
    signal(SIGINT, before);
    close(leaked);
}

static void each_run_has_an_empty_temporary_folder(void **state)
{
    struct rig *rig = *state;
    rig_output(rig, job(rig,
                        "touch precious; cd \"$TMPDIR\"; [ -z \"$(ls -A)\" ]; mkdir -p a/b; touch a/b/c .d;"
                        "ln -s \"$RIG/repo\" a/link; chmod 0 a/b a",
                        "{`runs`: 3}"));
    rig_shell(rig, "test -e precious");
}

static void long_output_keeps_its_start_and_end(void **state)
{
    struct rig *rig = *state;
    const char *output =
        rig_output(rig, job(rig, "echo start >&2; seq 500000; printf 'a\\0b\\377 end'", NULL));
    assert_in_range(strlen(output), PROTOCOL_MAX_OUTPUT_BYTES - 100, PROTOCOL_MAX_OUTPUT_BYTES);
    assert_true(g_str_has_prefix(output, "start\n1\n2\n"));
    assert_true(g_str_has_suffix(output, "499999\n500000\na\uFFFDb\uFFFD end"));
    assert_contains(output, " bytes left out]");
    assert_string_equal(rig_output(rig, job(rig, "seq 30000", NULL)), rig_shell(rig, "seq 30000"));
}

static void a_result_always_fits_in_a_body(void **state)
{
    struct rig *rig = *state;
    json_t *result = rig_do(
        rig,
        job(rig, "echo >>count; head -c 1500000 /dev/zero | tee \"$TMPDIR/dump\" | tr '\\0' '\\1'; false",
            "{`runs`: 100, `test`: {`collect`: [`dump`]}}"),
        "done");
    int runs = atoi(rig_shell(rig, "wc -l <count"));
    assert_in_range(runs, 2, 10);
    assert_int_equal(json_array_size(failures_of(result)), runs);
}

static void only_the_runs_own_files_come_back(void **state)
{
    struct rig *rig = *state;
    rig_shell(rig, "echo old >old.xml");
    json_t *run = first_failure(rig, job(rig,
                                         "mkdir -p a/b; printf new >a/b/new.xml; ln -s old.xml link.xml;"
                                         "truncate -s 9M \"$TMPDIR/core.1\"; false",
                                         "{`test`: {`collect`: [`**/*.xml`, `core.*`]}}"));
    char *files = json_canonical(json_object_get(run, "files"));
    assert_string_equal(files, "[{\"base64\":\"bmV3\",\"name\":\"a/b/new.xml\"}]");
    assert_string_equal(json_get_text(json_array_get(json_object_get(run, "skipped_files"), 0), "name", ""),
                        "core.1");
    g_free(files);
}

static void host_pressure_reaches_its_run_alone(void **state)
{
    struct rig *rig = *state;
    const char *line = "nproc; nice; cat /proc/$RIG_PID/task/*/comm 2>/dev/null | grep -c contention || true";
    char *pid = g_strdup_printf("%d", getpid());
    setenv("RIG_PID", pid, 1);
    g_free(pid);
    const char *pressed = rig_output(
        rig,
        job(rig,
            "until [ $(cat /proc/$RIG_PID/task/*/comm | grep -c contention) = 2 ]; do :; done; nproc; nice",
            "{`test`: {`host`: {`pin`: true, `nice`: 3, `contention`: 2}}}"));
    assert_string_equal(pressed, rig_shell(rig, "echo 1; nice -n 3 nice"));
    assert_string_equal(rig_output(rig, job(rig, line, NULL)), rig_shell(rig, "nproc; nice; echo 0"));
}

static void slots_have_different_numbers_and_alone_means_alone(void **state)
{
    struct rig *rig = *state;
    rig->options.slots = 3;
    const char *meet = "touch slot.$HEISEN_SLOT; until [ $(ls slot.* | wc -l) = 3 ]; do sleep 0.01; done";
    int ids[12];
    for (int i = 0; i < 3; i++)
        ids[i] = rig_submit(rig, job(rig, meet, NULL));
    for (int i = 0; i < 3; i++)
        assert_int_equal(json_get_int(rig_result(rig, ids[i]), "concurrency", 0), 3);

    for (size_t i = 0; i < G_N_ELEMENTS(ids); i++)
        ids[i] = rig_submit(rig, i % 3 ? job(rig, "test ! -e alone; sleep 0.01; test ! -e alone", NULL)
                                       : job(rig, "mkdir alone; sleep 0.02; rmdir alone", "{`alone`: true}"));
    for (size_t i = 0; i < G_N_ELEMENTS(ids); i++) {
        assert_int_equal(json_get_int(rig_result(rig, ids[i]), "passes", 0), 1);
        if (i % 3 == 0)
            assert_int_equal(json_get_int(rig_result(rig, ids[i]), "concurrency", 0), 1);
    }
}

static void leases_are_renewed_during_a_build_until_the_daemon_says_stop(void **state)
{
    struct rig *rig = *state;
    int id = rig_submit(rig, job(rig, "true", "{`lease_ms`: 30, `build`: {`command`: `sleep 1000`}}"));
    rig_await_count(rig, &rig->renewals, 3);
    g_mutex_lock(&rig->mutex);
    rig->wants_stop = true;
    g_mutex_unlock(&rig->mutex);
    json_t *result = rig_result(rig, id);
    assert_true(json_get_bool(result, "stopped"));
    assert_false(json_get_bool(result, "built"));
    assert_int_equal(json_array_size(json_object_get(result, "builds")), 0);
    rig_output(rig, job(rig, "true", NULL));
}

static void a_result_outlasts_an_outage(void **state)
{
    struct rig *rig = *state;
    int id = rig_submit(rig, job(rig, "touch up; until [ -e go ]; do sleep 0.01; done", NULL));
    rig_await(rig, "test -e up");
    rig_set_failure(rig, ERR_TRANSIENT);
    rig_shell(rig, "touch go");
    worker_drain(rig->worker);
    rig_await_count(rig, &rig->refusals, 3);
    rig_set_failure(rig, 0);
    assert_int_equal(json_get_int(rig_result(rig, id), "passes", 0), 1);
}

static enum error_code await_end(struct rig *rig)
{
    struct error err;
    rig_start(rig);
    while (!worker_has_ended(rig->worker, &err))
        g_usleep(1000);
    return err.code;
}

static void draining_finishes_the_current_run(void **state)
{
    struct rig *rig = *state;
    rig->options.slots = 2;
    int id = rig_submit(rig, job(rig, "touch up; until [ -e go ]; do sleep 0.01; done", "{`runs`: 100}"));
    rig_await(rig, "test -e up");
    worker_drain(rig->worker);
    rig_shell(rig, "touch go");
    assert_int_equal(await_end(rig), 0);
    assert_int_equal(json_get_int(rig_result(rig, id), "passes", 0), 1);
}

static void an_idle_or_refused_worker_ends(void **state)
{
    struct rig *rig = *state;
    rig->options.idle_exit_s = 0.01;
    assert_int_equal(await_end(rig), 0);
    rig_stop(rig);
    rig->options.idle_exit_s = 0;
    rig_set_failure(rig, ERR_UNAUTHENTICATED);
    assert_int_equal(await_end(rig), ERR_UNAUTHENTICATED);
}

static void a_folder_in_place_is_built_once_for_each_change_of_key(void **state)
{
    struct rig *rig = *state;
    rig->options.slots = 3;
    const char *builds[] = {"{`build`: {`key`: `a`, `command`: `echo a >>log`}}",
                            "{`build`: {`key`: `b`, `command`: `echo b >>log`}}"};
    int ids[6];
    for (size_t i = 0; i < G_N_ELEMENTS(ids); i++)
        ids[i] = rig_submit(rig, job(rig, "test -s log", builds[0]));
    for (size_t i = 0; i < G_N_ELEMENTS(ids); i++)
        assert_int_equal(json_get_int(rig_result(rig, ids[i]), "passes", 0), 1);
    assert_string_equal(rig_output(rig, job(rig, "cat log", builds[1])), "a\nb");
    assert_string_equal(rig_output(rig, job(rig, "cat log", builds[0])), "a\nb\na");
    rig_stop(rig);
    assert_string_equal(rig_output(rig, job(rig, "cat log", builds[0])), "a\nb\na\na");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_batch_ends_at_its_first_limit),
        RIG_TEST(each_ending_is_told_apart),
        RIG_TEST(a_killed_test_has_failed_unless_the_worker_was_killed_too),
        RIG_TEST(nothing_outlives_a_run),
        RIG_TEST(stopping_keeps_finished_runs_and_counts_no_other),
        RIG_TEST(a_run_inherits_no_secret_descriptor_or_signal_setting),
        RIG_TEST(each_run_has_an_empty_temporary_folder),
        RIG_TEST(long_output_keeps_its_start_and_end),
        RIG_TEST(a_result_always_fits_in_a_body),
        RIG_TEST(only_the_runs_own_files_come_back),
        RIG_TEST(host_pressure_reaches_its_run_alone),
        RIG_TEST(slots_have_different_numbers_and_alone_means_alone),
        RIG_TEST(leases_are_renewed_during_a_build_until_the_daemon_says_stop),
        RIG_TEST(a_result_outlasts_an_outage),
        RIG_TEST(draining_finishes_the_current_run),
        RIG_TEST(an_idle_or_refused_worker_ends),
        RIG_TEST(a_folder_in_place_is_built_once_for_each_change_of_key),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
