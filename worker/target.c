#include "worker/target.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/random.h"
#include "worker/lock.h"
#include "worker/pack.h"
#include "worker/script.h"

enum {
    LABEL_BYTES = 8,
    COPY_TIMEOUT_S = 3600,
    KILL_TIMEOUT_S = 20,
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127
};

bool target_is_remote(const struct job *job)
{
    return job->launcher && job->launcher->folder;
}

/* Free with g_strfreev(). */
static char **prefixed(const struct job *job, char **argv)
{
    GStrvBuilder *builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)job->launcher->run);
    g_strv_builder_addv(builder, (const char **)argv);
    char **whole = g_strv_builder_end(builder);
    g_strv_builder_unref(builder);
    return whole;
}

/* Takes command.argv. */
static int run_helper(struct runner *runner, const struct job *job, struct command command,
                      const char *run_name, struct error *err)
{
    char *target = target_is_remote(job) ? script_target(job) : g_strdup(job->checkout);
    command.folder = job->checkout;
    command.env = g_environ_setenv(job_environment(job, NULL), "PWD", job->checkout, TRUE);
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
static char **on_target(const struct job *job, char *script)
{
    char **argv = prefixed(job, (char *[]){script, NULL});
    g_free(script);
    return argv;
}

static int deploy_step(const struct job *job, char **argv, struct error *err)
{
    return run_helper(job->slot->runner, job, (struct command){argv, .timeout_s = COPY_TIMEOUT_S}, "", err);
}

/* The target itself says what it has, since it may have been wiped or replaced. */
static int deploy(const struct job *job, struct error *err)
{
    if (deploy_step(job, on_target(job, script_prepare(job)), err) < 0)
        return -1;
    char *answer = runner_output(job->slot->runner);
    bool is_there = strstr(answer, job->entry.id);
    g_free(answer);
    if (is_there)
        return 0;
    if (deploy_step(job, on_host(job->launcher->deploy), err) < 0)
        return -1;
    return deploy_step(job, on_target(job, script_stamp(job)), err);
}

int target_deploy(struct job *job, struct error *err)
{
    if (!target_is_remote(job))
        return 0;
    if (job->holds_place)
        return error_set(err, ERR_INPUT, "a folder that is used as it stands cannot be deployed");
    char *path = cache_index_path(&job->slot->workshop->cache, job->entry.number, "deploy.lock");
    int lock = -1;
    int rc = lock_take(&lock, path, job->slot->runner, err) < 0 ? -1 : deploy(job, err);
    lock_release(&lock);
    g_free(path);
    return rc < 0 ? error_wrap(err, "cannot deploy to %s", job->launcher->platform) : 0;
}

static int collect_from(struct job *job, bool from_tmp, const char *spool, struct error *err)
{
    struct slot *slot = job->slot;
    struct command command = {on_target(job, script_collect(job, from_tmp)), .stdout_path = spool,
                              .timeout_s = COPY_TIMEOUT_S};
    if (run_helper(slot->runner, job, command, "", err) < 0)
        return error_wrap(err, "cannot copy files from %s", job->launcher->platform);
    int fd = open(spool, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_from_errno(err, "cannot read %s", spool);
    /* An archive that is empty, or was cut short for its size, gives what it has. */
    struct error ignored;
    pack_extract(fd, slot->tmp, SCRIPT_MAX_COLLECTED_BYTES, &slot->stop, &ignored);
    close(fd);
    return runner_pause(slot->runner, 0, err);
}

int target_collect(struct job *job, struct error *err)
{
    char *spool = g_build_filename(job->slot->scratch, "collected", NULL);
    int rc = collect_from(job, true, spool, err) < 0 ? -1 : collect_from(job, false, spool, err);
    unlink(spool);
    g_free(spool);
    return rc;
}

/* With a runner of its own, since the slot's may be cancelled. */
static int kill_run(const struct job *job, const char *run_name, struct error *err)
{
    const char *line = job->launcher->kill;
    if (!line && !target_is_remote(job))
        return 0;
    struct runner *runner;
    if (runner_new(&runner, NULL, NULL, err) < 0)
        return -1;
    struct command command = {line ? on_host(line) : on_target(job, script_kill(job)),
                              .timeout_s = KILL_TIMEOUT_S};
    int rc = run_helper(runner, job, command, line ? run_name : "", err);
    runner_free(runner);
    return rc < 0 ? error_wrap(err, "cannot kill a run on %s", job->launcher->platform) : 0;
}

/* The launcher's own exit status cannot tell a failed test from a lost connection; the script's last words
 * can. */
static int read_status(struct outcome *outcome, char *output, const struct job *job, const char *label,
                       struct error *err)
{
    char *end = g_strrstr(output, label);
    if (!end) {
        runner_explain(job->slot->runner, err);
        return error_wrap(err, "lost the target of %s", job->launcher->platform);
    }
    outcome->exit_code = (int)g_ascii_strtoll(end + strlen(label), NULL, 10);
    *end = '\0';
    bool never_started = (outcome->exit_code == EXIT_CANNOT_RUN || outcome->exit_code == EXIT_NOT_FOUND) &&
                         g_str_has_prefix(output, "env: ");
    return never_started ? error_set(err, ERR_INTERNAL, "the target cannot run the test: %s", output) : 0;
}

int target_run(struct outcome *out, char **output, struct job *job, const struct command *test,
               struct error *err)
{
    bool is_remote = target_is_remote(job);
    if (is_remote && strchr(test->argv[0], '='))
        return error_set(err, ERR_INPUT, "env cannot start a program with '=' in its name");
    char *run_name = script_run_name(job), *label = random_hex(LABEL_BYTES);
    struct command command = *test;
    command.argv = is_remote ? on_target(job, script_run(job, test->argv, label)) : prefixed(job, test->argv);
    /* A target may be this very host, where its clearing up must not take the launcher for part of the run. */
    command.env = g_environ_setenv(g_strdupv(test->env), "HEISEN_RUN", is_remote ? "" : run_name, TRUE);
    int rc = runner_run(out, job->slot->runner, &command, err);
    if (rc == 0 && is_remote && !out->timed_out) {
        *output = runner_output(job->slot->runner);
        rc = read_status(out, *output, job, label, err);
    }
    struct error ignored;
    if (rc < 0)
        kill_run(job, run_name, &ignored);
    else if (out->timed_out)
        rc = kill_run(job, run_name, err);
    g_strfreev(command.env);
    g_strfreev(command.argv);
    g_free(label);
    g_free(run_name);
    return rc;
}
