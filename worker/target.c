#include "worker/target.h"

#include <string.h>

#include "base/random.h"
#include "worker/lock.h"
#include "worker/script.h"

enum {
    RUN_ID_BYTES = 8,
    DEPLOY_TIMEOUT_S = 3600,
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

/* Takes argv. */
static int run_helper(struct runner *runner, const struct job *job, char **argv, const char *run_id,
                      double timeout_s, struct error *err)
{
    char *target = target_is_remote(job) ? script_target(job) : g_strdup(job->checkout);
    struct command command = {argv, job_environment(job, NULL), job->checkout, .timeout_s = timeout_s};
    command.env = g_environ_setenv(command.env, "PWD", job->checkout, TRUE);
    command.env = g_environ_setenv(command.env, "HEISEN_TARGET", target, TRUE);
    command.env = g_environ_setenv(command.env, "HEISEN_RUN", run_id, TRUE);
    int rc = runner_check(runner, &command, err);
    g_strfreev(command.env);
    g_strfreev(argv);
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
    return run_helper(job->slot->runner, job, argv, "", DEPLOY_TIMEOUT_S, err);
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

/* With a runner of its own, since the slot's may be cancelled. */
static int kill_run(const struct job *job, const char *run_id, struct error *err)
{
    if (!job->launcher->kill && !target_is_remote(job))
        return 0;
    struct runner *runner;
    if (runner_new(&runner, NULL, err) < 0)
        return -1;
    char **argv =
        job->launcher->kill ? on_host(job->launcher->kill) : on_target(job, script_clear(job, run_id));
    int rc = run_helper(runner, job, argv, job->launcher->kill ? run_id : "", KILL_TIMEOUT_S, err);
    runner_free(runner);
    return rc < 0 ? error_wrap(err, "cannot kill a run on %s", job->launcher->platform) : 0;
}

/* The launcher's own exit status cannot tell a failed test from a lost connection; the script's last line
 * can.
 */
static int read_status(struct outcome *outcome, char *output, const struct job *job, const char *run_id,
                       struct error *err)
{
    char *label = g_strconcat("\n", run_id, " ", NULL), *line = g_strrstr(output, label);
    outcome->exit_code = line ? (int)g_ascii_strtoll(line + strlen(label), NULL, 10) : -1;
    g_free(label);
    if (!line) {
        runner_explain(job->slot->runner, err);
        return error_wrap(err, "lost the target of %s", job->launcher->platform);
    }
    *line = '\0';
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
    char *run_id = random_hex(RUN_ID_BYTES);
    struct command command = *test;
    command.argv =
        is_remote ? on_target(job, script_run(job, test->argv, run_id)) : prefixed(job, test->argv);
    /* A target may be this very host, where its clearing up must not take the launcher for part of the run.
     */
    command.env = g_environ_setenv(g_strdupv(test->env), "HEISEN_RUN", is_remote ? "" : run_id, TRUE);
    int rc = runner_run(out, job->slot->runner, &command, err);
    if (rc == 0 && is_remote && !out->timed_out) {
        *output = runner_output(job->slot->runner);
        rc = read_status(out, *output, job, run_id, err);
    }
    struct error ignored;
    if (rc < 0)
        kill_run(job, run_id, &ignored);
    else if (out->timed_out)
        rc = kill_run(job, run_id, err);
    g_strfreev(command.env);
    g_strfreev(command.argv);
    g_free(run_id);
    return rc;
}
