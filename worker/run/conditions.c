#include "worker/run/conditions.h"

#include <string.h>

#include "base/files/tree.h"
#include "worker/linux/fake_clock.h"
#include "worker/linux/pressure.h"
#include "worker/run/test_list.h"
#include "worker/toolchains/python.h"

enum { MAX_TRIES = 4 };

static int unsupported(struct task *task)
{
    task->result.unsupported = true;
    return task_untestable(task);
}

static bool switches_python(const struct task *task)
{
    return json_is_string(json_object_get(task->job.test.env, "HEISEN_PYTHON_SWITCH_INTERVAL"));
}

static bool has_pauses(const struct task *task)
{
    struct job_tracing tracing = {0};
    record_decode(&tracing, job_tracing_fields, task->job.test.host);
    return json_array_size(tracing.pauses) || tracing.explore.seed;
}

static bool has_setting(const struct job *job, const char *prefix)
{
    JSON_EACH (setting, job->stress)
        if (json_is_string(setting) && g_str_has_prefix(json_string_value(setting), prefix))
            return true;
    return false;
}

/* Only the go command reads GOFLAGS, and a program that "go test -c" has built does not. */
static bool misses_go_flags(const struct job *job, const struct process_spec *test)
{
    if (!has_setting(job, "GOFLAGS=") || (*job->build.command && has_setting(job, "build:GOFLAGS=")))
        return false;
    char *line = g_strjoinv(" ", test->argv);
    bool misses = g_regex_match_simple("\\w\\.test(\\s|$)|\\s-test\\.\\w", line, G_REGEX_RAW, 0) &&
                  !g_regex_match_simple("\\b(go\\s+test|gotestsum|make)\\b", line, G_REGEX_RAW, 0);
    g_free(line);
    return misses;
}

int conditions_check(struct task *task, const struct backend *backend, const struct process_spec *test,
                     struct error *err)
{
    struct job_pressure wanted = pressure_read(task->job.test.host);
    int rc = 0;
    if (backend->is_remote && (wanted.freeze || switches_python(task)))
        rc = error_set(err, ERR_INPUT, "the test runs on another machine");
    else if (misses_go_flags(&task->job, test))
        rc = error_set(err, ERR_INPUT, "a test program that is built already does not read GOFLAGS");
    else if (wanted.freeze && has_pauses(task))
        rc = error_set(err, ERR_INPUT, "a test cannot have both freezes and pauses");
    else if (fake_clock_is_wanted(&wanted) && task->launcher)
        rc = error_set(err, ERR_INPUT, "libfaketime cannot reach a test that runs through a launcher");
    else if (fake_clock_is_wanted(&wanted))
        rc = fake_clock_check(test, err);
    return rc < 0 ? unsupported(task) : 0;
}

static int check_effect(const struct test_run *run, struct task *task, const struct process_spec *test,
                        struct error *err)
{
    if (run->outcome.freeze_errno) {
        error_format(err, ERR_INPUT, "the test cannot be traced, and so cannot be frozen: %s",
                     g_strerror(run->outcome.freeze_errno));
        return unsupported(task);
    }
    char *output = test->has_faketime ? runner_output(task->slot->runner) : NULL;
    int rc = output ? fake_clock_check_output(output, err) : 0;
    g_free(output);
    return rc < 0 ? unsupported(task) : 0;
}

static int run_once(struct test_run *run, struct task *task, const struct backend *backend,
                    const struct process_spec *test, struct error *err)
{
    struct job_pressure wanted = pressure_read(task->job.test.host);
    struct process_spec command = *test;
    command.freeze_seed = (uint32_t)wanted.freeze;
    command.has_faketime = fake_clock_is_wanted(&wanted);
    command.env = command.has_faketime ? fake_clock_environment(test, &wanted) : g_strdupv(test->env);
    int rc = test_list_write(&command.env, task, err) < 0 ||
                     (switches_python(task) && python_hook_add(&command.env, task->slot->tmp, err) < 0) ||
                     backend->run(run, task, &command, err) < 0
                 ? -1
                 : check_effect(run, task, &command, err);
    g_strfreev(command.env);
    return rc;
}

/* LeakSanitizer starts a process that traces the test, and now and then a freeze gets there first. */
static bool has_met_other_tracer(const struct test_run *run, const struct task *task)
{
    if (!pressure_read(task->job.test.host).freeze || run->outcome.held_seconds == 0)
        return false;
    char *output = runner_output(task->slot->runner);
    bool has_met = strstr(output, "LeakSanitizer does not work under ptrace");
    g_free(output);
    return has_met;
}

int conditions_run(struct test_run *run, struct task *task, const struct backend *backend,
                   const struct process_spec *test, struct error *err)
{
    if (backend->is_remote)
        return backend->run(run, task, test, err);
    for (int tries = 0; tries < MAX_TRIES; tries++) {
        if (run_once(run, task, backend, test, err) < 0)
            return -1;
        if (!has_met_other_tracer(run, task))
            return 0;
        task->result.prepare_seconds += run->outcome.seconds;
        if (tree_empty(task->slot->tmp, &task->slot->stop, err) < 0)
            return -1;
    }
    error_format(err, ERR_INPUT, "LeakSanitizer does not work while the test is frozen");
    return unsupported(task);
}
