/* A pool's commands: what they are told about a worker, which docs/fleet.md lists, and how they are run. */
#pragma once

#include "base/error.h"
#include "base/json.h"
#include "daemon/common/app/app.h"
#include "daemon/common/config/config.h"

/* What is the same for every worker. */
struct pool_environment {
    char *folder;  /* that holds the token files */
    char *server;  /* the daemon's URL, for a pool that names none */
    char *ca_file; /* the daemon's certificate, or NULL */
    char *program;
    char *private_files; /* the list of them */
};

/* url is where the daemon listens. */
int pool_environment_open(struct pool_environment *out, struct app *app, const char *url, struct error *err);
void pool_environment_clear(struct pool_environment *environment);

json_t *pool_environment_variables(const struct pool_environment *environment, const struct config *config,
                                   const struct pool *pool, const char *platform, const char *worker);
/* heisen-worker's options, less those that name files. */
json_t *pool_environment_arguments(const struct pool_environment *environment, const struct pool *pool,
                                   const char *worker);

/* Only the daemon's user can read the file. */
int pool_environment_write_token(const struct pool_environment *environment, const char *worker,
                                 const char *token, struct error *err);
void pool_environment_remove_token(const struct pool_environment *environment, const char *worker);

/* Runs on a thread of its own. Whatever it started dies when it ends, or the daemon does. */
struct pool_command;

/* The shell line gets arguments, which may be NULL, as "$@". It runs in the configuration's folder, with the
 * daemon's environment less its secrets, plus variables. timeout_s is 0 for none. */
struct pool_command *pool_command_start(const char *line, const json_t *arguments, const json_t *variables,
                                        const struct config *config, double timeout_s);
bool pool_command_has_ended(const struct pool_command *command);
/* Once it has ended: why it failed, or NULL. */
const char *pool_command_problem(const struct pool_command *command);
/* Asks for it to be killed, and does not wait. */
void pool_command_cancel(struct pool_command *command);
/* Kills the command if it is still running, and waits for that. */
void pool_command_free(void *data);
