#include "worker/task/guard.h"

#include "worker/toolchains/venv.h"

static void add_python(GStrvBuilder *folders, const struct task *task, const json_t *settings,
                       const char *program)
{
    /* There is no checkout yet, and what will be in it needs no guard. */
    struct task early = *task;
    early.checkout = early.folder = task->slot->tmp;
    char **env = task_environment(&early, settings);
    venv_list_folders(folders, env, program);
    g_strfreev(env);
}

int guard_prepare(const struct task *task, struct error *err)
{
    const struct job *job = &task->job;
    if (job->source.in_place)
        return 0;
    GStrvBuilder *folders = g_strv_builder_new();
    char *from_url = g_filename_from_uri(job->source.repository, NULL, NULL);
    if (from_url || g_path_is_absolute(job->source.repository))
        g_strv_builder_add(folders, from_url ? from_url : job->source.repository);
    add_python(folders, task, job->build.env, NULL);
    add_python(folders, task, job->test.env, json_string_value(json_array_get(job->test.argv, 0)));
    char **guarded = g_strv_builder_end(folders);
    int rc = workspace_prepare(task->slot->workspace, guarded, err);
    g_strfreev(guarded);
    g_strv_builder_unref(folders);
    g_free(from_url);
    return rc;
}

int guard_make_stand_ins(const struct task *task, struct error *err)
{
    if (task->hold.start != CHECKOUT_MOVE && venv_drop_stand_ins(task->checkout, err) < 0)
        return -1;
    char **env = task_environment(task, task->job.build.env);
    int rc = venv_make_stand_ins(env, task->checkout, workspace_private_folders(task->slot->workspace), err);
    g_strfreev(env);
    return rc;
}

bool guard_has_sandbox(const struct task *task)
{
    return !task->job.source.in_place && workspace_isolation(task->slot->workspace) != ISOLATION_NONE;
}
