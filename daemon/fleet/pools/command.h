/* A pool's command, running on a thread of its own. Whatever it started dies when it ends, or the daemon does. */
#pragma once

#include "base/error.h"
#include "base/json.h"
#include "daemon/common/config/config.h"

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
