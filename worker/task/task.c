#include "worker/task/task.h"

#include <string.h>

#include "base/files/tree.h"
#include "base/process/environment.h"
#include "worker/toolchains/cargo.h"
#include "worker/toolchains/go_env.h"
#include "worker/toolchains/venv.h"

struct task task_new(struct slot *slot, const json_t *message)
{
    struct task task = {slot, job_decode(message), .status_if_failed = JOB_HOST_FAULT};
    struct job *job = &task.job;
    const char **texts[] = {&job->lease,         &job->platform,      &job->source.repository,
                            &job->source.commit, &job->source.folder, &job->source.patch,
                            &job->build.key,     &job->build.command};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        *texts[i] = *texts[i] ? *texts[i] : "";
    task.result = (struct job_result){job->lease, JOB_DONE, .failures = json_array()};
    return task;
}

void task_clear(struct task *task)
{
    json_decref(task->result.first_pass);
    json_decref(task->result.later_passes);
    json_decref(task->result.failures);
    json_decref(task->result.reached);
    json_decref(task->result.builds);
    json_decref(task->result.listing);
    g_free(task->outputs_sha256);
    g_free(task->outputs_upload);
}

int task_untestable(struct task *task)
{
    task->status_if_failed = JOB_UNTESTABLE;
    return -1;
}

int task_absent(struct task *task)
{
    task->status_if_failed = JOB_ABSENT;
    return -1;
}

int task_check_folder(struct task *task, struct error *err)
{
    if (g_file_test(task->folder, G_FILE_TEST_IS_DIR))
        return 0;
    error_format(err, ERR_NOT_FOUND, "there is no folder %s",
                 *task->job.source.folder ? task->job.source.folder : task->folder);
    return task_absent(task);
}

bool task_collects(const struct task *task)
{
    return json_array_size(task->job.test.collect) > 0;
}

char **task_split_setting(const char *value, const char *checkout)
{
    char **pieces = g_strsplit(value, "{inherited}", -1);
    for (char **piece = pieces; *piece; piece++) {
        GString *text = g_string_new(*piece);
        g_string_replace(text, "{checkout}", checkout, 0);
        g_free(*piece);
        *piece = g_string_free(text, FALSE);
    }
    return pieces;
}

static char **apply_setting(char **env, const char *name, const json_t *setting, const char *checkout)
{
    if (json_is_null(setting))
        return g_environ_unsetenv(env, name);
    const char *before = g_environ_getenv(env, name);
    char *saved = go_env_is_saved(name) && !(before && *before) ? go_env_saved(env, name) : NULL;
    char **pieces = task_split_setting(json_string_value(setting), checkout);
    char *value = g_strjoinv(saved ? saved : before, pieces);
    env = g_environ_setenv(env, name, value, TRUE);
    g_free(value);
    g_strfreev(pieces);
    g_free(saved);
    return env;
}

static char **apply_settings(char **env, const json_t *settings, const char *checkout)
{
    const char *name;
    json_t *setting;
    /* Go's variables come last, since the others say where its files are. */
    for (int of_go = 0; of_go <= 1; of_go++)
        json_object_foreach ((json_t *)settings, name, setting)
            if (go_env_is_saved(name) == of_go)
                env = apply_setting(env, name, setting, checkout);
    return env;
}

static int check_settings(const json_t *settings, struct error *err)
{
    const char *name;
    json_t *setting;
    json_object_foreach ((json_t *)settings, name, setting)
        if (!*name || *name == '-' || strchr(name, '=') ||
            !(json_is_string(setting) || json_is_null(setting)))
            return error_set(err, ERR_INPUT, "'%s' is not a variable with a string or null as its value",
                             name);
    return 0;
}

char **task_environment(const struct task *task, const json_t *settings)
{
    char **env = runner_environment(task->slot->runner);
    if (!task->is_in_place)
        env = cargo_keep_outputs_in(environment_without_git(env), task->checkout, task->folder);
    char number[16];
    g_snprintf(number, sizeof number, "%d", task->slot->number);
    env = g_environ_setenv(env, "TMPDIR", task->slot->tmp, TRUE);
    env = apply_settings(env, settings, task->checkout);
    if (!task->is_in_place)
        env = venv_use_stand_ins(env, task->checkout);
    env = g_environ_setenv(env, "PWD", task->folder, TRUE);
    env = g_environ_setenv(env, "HEISEN_CHECKOUT", task->checkout, TRUE);
    return g_environ_setenv(env, "HEISEN_SLOT", number, TRUE);
}

static bool is_commit_id(const char *text)
{
    return g_regex_match_simple("^([0-9a-f]{40}|[0-9a-f]{64})\\z", text, 0, 0);
}

static int check_pins(const struct job_source *source, struct error *err)
{
    const char *path;
    json_t *commit;
    json_object_foreach (source->pins, path, commit)
        if (!*path || *path == '-' || !tree_is_inside(path) ||
            !is_commit_id(json_get_text(source->pins, path, "")))
            return error_set(err, ERR_INPUT,
                             "source.pins: '%s' is not a path in the checkout with a full commit id", path);
    JSON_EACH (companion, source->companions)
        if (!json_object_get(source->pins, job_companion_decode(companion).path))
            return error_set(err, ERR_INPUT, "source.pins has no commit for a companion");
    return 0;
}

int task_check_job(const struct task *task, struct error *err)
{
    const struct worker_options *options = &task->slot->state->options;
    const char *in_place = task->job.source.in_place;

    if (in_place && !options->embedded)
        return error_set(err, ERR_INPUT, "only a worker inside heisen runs in a folder as it stands");
    if (in_place && !g_path_is_absolute(in_place))
        return error_set(err, ERR_INPUT, "source.in_place is not an absolute path");
    if (!in_place && !is_commit_id(task->job.source.commit))
        return error_set(err, ERR_INPUT, "source.commit is not a full commit id");
    if (options->no_build && !task->job.build.fetch.sha256)
        return error_set(err, ERR_INPUT, "this worker does not build, and the job has no outputs to fetch");
    if (!tree_is_inside(task->job.source.folder))
        return error_set(err, ERR_INPUT, "source.folder leads out of the checkout");
    if (!task->job.builds_only && !json_is_string(json_array_get(task->job.test.argv, 0)))
        return error_set(err, ERR_INPUT, "test.argv is empty");
    if (check_pins(&task->job.source, err) < 0 || check_settings(task->job.build.env, err) < 0)
        return -1;
    return check_settings(task->job.test.env, err);
}
