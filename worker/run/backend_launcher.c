/* Runs a test through the operator's launcher for its platform. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/files/lock.h"
#include "base/random.h"
#include "worker/run/backend.h"
#include "worker/run/script.h"
#include "worker/run/windows.h"
#include "worker/task/pack.h"

enum {
    LABEL_BYTES = 8,
    COPY_TIMEOUT_S = 3600,
    KILL_TIMEOUT_S = 20,
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127
};

/* Free with g_strfreev(). */
static char **prefixed(const struct task *task, char **argv)
{
    GStrvBuilder *builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)task->launcher->run);
    g_strv_builder_addv(builder, (const char **)argv);
    char **whole = g_strv_builder_end(builder);
    g_strv_builder_unref(builder);
    return whole;
}

/* Takes command.argv. */
static int run_helper(struct runner *runner, const struct task *task, struct process_spec command,
                      const char *run_name, struct error *err)
{
    char *target = task->launcher->folder ? script_target(task) : g_strdup(task->checkout);
    command.folder = task->checkout;
    command.env = g_environ_setenv(task_environment(task, NULL), "PWD", task->checkout, TRUE);
    command.env = g_environ_setenv(command.env, "HEISEN_TARGET", target, TRUE);
    command.env = g_environ_setenv(command.env, "HEISEN_RUN", run_name, TRUE);
    int rc = runner_check(runner, &command, err);
    g_strfreev(command.env);
    g_strfreev(command.argv);
    g_free(target);
    return rc;
}

static char **on_host(const char *line)
{
    return g_strdupv((char *[]){"/bin/sh", "-c", (char *)line, NULL});
}

/* Takes script. */
static char **on_target(const struct task *task, char *script)
{
    char **argv = prefixed(task, (char *[]){script, NULL});
    g_free(script);
    return argv;
}

static int deploy_step(const struct task *task, char **argv, struct error *err)
{
    return run_helper(task->slot->runner, task, (struct process_spec){argv, .timeout_s = COPY_TIMEOUT_S}, "",
                      err);
}

/* The target itself says what it has, since it may have been wiped or replaced. */
static int deploy(const struct task *task, struct error *err)
{
    if (deploy_step(task, on_target(task, script_prepare(task)), err) < 0)
        return -1;
    char *answer = runner_output(task->slot->runner);
    bool is_there = strstr(answer, task->hold.id);
    g_free(answer);
    if (is_there)
        return 0;
    if (deploy_step(task, on_host(task->launcher->deploy), err) < 0)
        return -1;
    return deploy_step(task, on_target(task, script_stamp(task)), err);
}

static int prepare_remote(struct task *task, struct error *err)
{
    if (task->is_in_place)
        return error_set(err, ERR_INPUT, "a folder that is used as it stands cannot be deployed");
    char *path = cache_path(&task->slot->state->cache, task->hold.number, "deploy.lock");
    int lock = -1;
    int rc = lock_take(&lock, path, task->slot->runner, err) < 0 ? -1 : deploy(task, err);
    lock_release(&lock);
    g_free(path);
    return rc < 0 ? error_wrap(err, "cannot deploy to %s", task->launcher->platform) : 0;
}

static int collect_from(struct task *task, bool from_tmp, const char *spool, struct error *err)
{
    struct slot *slot = task->slot;
    struct process_spec command = {on_target(task, script_collect(task, from_tmp)), .stdout_path = spool,
                                   .timeout_s = COPY_TIMEOUT_S};
    if (run_helper(slot->runner, task, command, "", err) < 0)
        return error_wrap(err, "cannot copy files from %s", task->launcher->platform);
    int fd = open(spool, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_from_errno(err, "cannot read %s", spool);
    /* An archive that is empty, or was cut short for its size, gives what it has. */
    struct error ignored;
    pack_extract(fd, slot->tmp, SCRIPT_MAX_COLLECTED_BYTES, &slot->stop, &ignored);
    close(fd);
    return runner_pause(slot->runner, 0, err);
}

static int collect_remote(struct task *task, struct error *err)
{
    char *spool = g_build_filename(task->slot->scratch, "collected", NULL);
    int rc = collect_from(task, true, spool, err) < 0 ? -1 : collect_from(task, false, spool, err);
    unlink(spool);
    g_free(spool);
    return rc;
}

/* This has a runner of its own, since the slot's may be cancelled. */
static int kill_run(const struct task *task, struct error *err)
{
    const char *line = task->launcher->kill;
    if (!line && !task->launcher->folder)
        return 0;
    struct runner *runner;
    if (runner_new(&runner, NULL, NULL, err) < 0)
        return -1;
    struct process_spec command = {line ? on_host(line) : on_target(task, script_kill(task)),
                                   .timeout_s = KILL_TIMEOUT_S};
    char *run_name = script_run_name(task);
    int rc = run_helper(runner, task, command, line ? run_name : "", err);
    g_free(run_name);
    runner_free(runner);
    return rc < 0 ? error_wrap(err, "cannot kill a run on %s", task->launcher->platform) : 0;
}

/* The launcher's own exit status cannot tell a failed test from a lost connection; the label that the
 * script prints last can. */
static int read_status(struct outcome *outcome, char *output, const struct task *task, const char *label,
                       struct error *err)
{
    char *end = g_strrstr(output, label);
    if (!end) {
        runner_explain(task->slot->runner, err);
        return error_wrap(err, "lost the target of %s", task->launcher->platform);
    }
    outcome->exit_code = (int)g_ascii_strtoll(end + strlen(label), NULL, 10);
    *end = '\0';
    bool never_started = (outcome->exit_code == EXIT_CANNOT_RUN || outcome->exit_code == EXIT_NOT_FOUND) &&
                         g_str_has_prefix(output, "env: ");
    return never_started ? error_set(err, ERR_INTERNAL, "the target cannot run the test: %s", output) : 0;
}

/* Takes argv. */
static int launch(struct test_run *run, const struct task *task, struct process_spec command, char **argv,
                  const char *run_name, struct error *err)
{
    command.argv = argv;
    command.env = g_environ_setenv(g_strdupv(command.env), "HEISEN_RUN", run_name, TRUE);
    int rc = runner_run(&run->outcome, task->slot->runner, &command, err);
    g_strfreev(command.env);
    g_strfreev(argv);
    return rc;
}

static int read_windows_status(struct test_run *run, const struct task *task, const char *program,
                               const char *label, struct error *err)
{
    if (read_status(&run->outcome, run->output, task, label, err) < 0)
        return -1;
    return windows_never_started(program, run->outcome.exit_code)
               ? error_set(err, ERR_INTERNAL, "the target cannot run the test: %s", run->output)
               : 0;
}

/* Such a target, as Wine is, sees this host's files on its current drive. */
static int run_prefixed_cmd(struct test_run *run, struct task *task, struct process_spec command,
                            const char *run_name, struct error *err)
{
    char *line;
    if (windows_command_line(&line, command.argv, err) < 0)
        return task_untestable(task);
    char *label = random_hex(LABEL_BYTES), **shell = windows_shell(label);
    char *temp = g_strdelimit(g_strdup(task->slot->tmp), "/", '\\');
    command.env = g_environ_setenv(g_strdupv(command.env), WINDOWS_COMMAND, line, TRUE);
    command.env = windows_without_debugger(g_environ_setenv(command.env, WINDOWS_TEMP, temp, TRUE));
    int rc = launch(run, task, command, prefixed(task, shell), run_name, err);
    if (rc == 0 && !run->outcome.timed_out) {
        run->output = runner_output(task->slot->runner);
        rc = read_windows_status(run, task, command.argv[0], label, err);
    }
    g_strfreev(command.env);
    g_strfreev(shell);
    g_free(temp);
    g_free(label);
    g_free(line);
    return rc;
}

static int run_prefixed(struct test_run *run, struct task *task, const struct process_spec *test,
                        struct error *err)
{
    char *run_name = script_run_name(task);
    int rc = windows_runs(task, test->argv[0])
                 ? run_prefixed_cmd(run, task, *test, run_name, err)
                 : launch(run, task, *test, prefixed(task, test->argv), run_name, err);
    g_free(run_name);
    return rc;
}

static int run_remote(struct test_run *run, struct task *task, const struct process_spec *test,
                      struct error *err)
{
    char *windows_line = NULL;
    if (strchr(test->argv[0], '='))
        return error_set(err, ERR_INPUT, "env cannot start a program with '=' in its name");
    if (windows_runs(task, test->argv[0]) && windows_command_line(&windows_line, test->argv, err) < 0)
        return task_untestable(task);
    char *label = random_hex(LABEL_BYTES);
    char **argv = windows_line ? windows_shell(label) : g_strdupv(test->argv);
    /* The launcher gets no run name: the target may be this very host, and kills whatever bears that name. */
    int rc = launch(run, task, *test, on_target(task, script_run(task, argv, windows_line, label)), "", err);
    if (rc == 0 && !run->outcome.timed_out) {
        run->output = runner_output(task->slot->runner);
        rc = read_status(&run->outcome, run->output, task, label, err);
        if (rc == 0 && windows_line)
            rc = read_windows_status(run, task, test->argv[0], label, err);
    }
    g_strfreev(argv);
    g_free(label);
    g_free(windows_line);
    return rc;
}

const struct backend backend_launcher = {.run = run_prefixed, .kill = kill_run};
const struct backend backend_remote = {prepare_remote, run_remote, kill_run, collect_remote,
                                       .is_remote = true};
