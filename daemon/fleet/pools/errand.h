/* A pool's command, running on a thread of its own. Whatever it started dies when it ends, or the daemon does. */
#pragma once

#include "base/error.h"
#include "base/json.h"
#include "daemon/common/config/config.h"

struct errand;

/* The shell line gets arguments, which may be NULL, as "$@". It runs in the configuration's folder, with the
 * daemon's environment less its secrets, plus variables. timeout_s is 0 for none. */
struct errand *errand_start(const char *line, const json_t *arguments, const json_t *variables,
                            const struct config *config, double timeout_s);
bool errand_has_ended(const struct errand *errand);
/* Once it has ended: why it failed, or NULL. */
const char *errand_problem(const struct errand *errand);
/* Has it killed, without waiting. */
void errand_cancel(struct errand *errand);
/* data is an errand, which is killed if need be. */
void errand_free(void *data);
