#include "daemon/fleet/pools/command.h"

#include "base/process/environment.h"
#include "base/process/runner.h"

struct pool_command {
    struct process_spec process;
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
    struct pool_command *command = data;
    struct runner *runner = NULL;
    command->failed = runner_new(&runner, &command->cancelled, NULL, &command->error) < 0 ||
                      runner_check(runner, &command->process, &command->error) < 0;
    runner_free(runner);
    command->ended = true;
    return NULL;
}

struct pool_command *pool_command_start(const char *line, const json_t *arguments, const json_t *variables,
                                        const struct config *config, double timeout_s)
{
    json_t *words = json_pack("[s,s,s,s]", "/bin/sh", "-c", line, "sh");
    json_array_extend(words, (json_t *)arguments);
    struct pool_command *command = g_new0(struct pool_command, 1);
    command->folder = g_strdup(config->folder);
    command->process = (struct process_spec){json_to_strv(words), make_environment(variables, config),
                                             command->folder, .timeout_s = timeout_s};
    command->thread = g_thread_new("pool command", run, command);
    json_decref(words);
    return command;
}

bool pool_command_has_ended(const struct pool_command *command)
{
    return command->ended;
}

const char *pool_command_problem(const struct pool_command *command)
{
    return command->failed ? command->error.message : NULL;
}

void pool_command_cancel(struct pool_command *command)
{
    command->cancelled = true;
}

void pool_command_free(void *data)
{
    struct pool_command *command = data;
    pool_command_cancel(command);
    g_thread_join(command->thread);
    g_strfreev(command->process.argv);
    g_strfreev(command->process.env);
    g_free(command->folder);
    g_free(command);
}
