#include "daemon/fleet/pools/errand.h"

#include "base/process/environment.h"
#include "base/process/runner.h"

struct errand {
    struct process_spec command;
    char *folder;
    GThread *thread;
    atomic_bool cancelled, ended;
    bool failed;
    struct error error;
};

static char **make_environment(const json_t *variables, const struct config *config)
{
    char **env = environment_inherited(config_secrets(config));
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)variables, name, value)
        env = g_environ_setenv(env, name, json_string_value(value), TRUE);
    return env;
}

static void *run(void *data)
{
    struct errand *errand = data;
    struct runner *runner = NULL;
    errand->failed = runner_new(&runner, &errand->cancelled, NULL, &errand->error) < 0 ||
                     runner_check(runner, &errand->command, &errand->error) < 0;
    runner_free(runner);
    errand->ended = true;
    return NULL;
}

struct errand *errand_start(const char *line, const json_t *arguments, const json_t *variables,
                            const struct config *config, double timeout_s)
{
    json_t *words = json_pack("[s,s,s,s]", "/bin/sh", "-c", line, "sh");
    json_array_extend(words, (json_t *)arguments);
    struct errand *errand = g_new0(struct errand, 1);
    errand->folder = g_strdup(config->folder);
    errand->command = (struct process_spec){json_to_strv(words), make_environment(variables, config),
                                            errand->folder, .timeout_s = timeout_s};
    errand->thread = g_thread_new("pool command", run, errand);
    json_decref(words);
    return errand;
}

bool errand_has_ended(const struct errand *errand)
{
    return errand->ended;
}

const char *errand_problem(const struct errand *errand)
{
    return errand->failed ? errand->error.message : NULL;
}

void errand_cancel(struct errand *errand)
{
    errand->cancelled = true;
}

void errand_free(void *data)
{
    struct errand *errand = data;
    errand_cancel(errand);
    g_thread_join(errand->thread);
    g_strfreev(errand->command.argv);
    g_strfreev(errand->command.env);
    g_free(errand->folder);
    g_free(errand);
}
