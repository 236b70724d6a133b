/* Checks that a run really had its stress settings, as far as the runtime or the harness says. */
#pragma once

#include "core/profile/profile.h"

/* Why one of settings had no effect on the run of argv that printed output, or NULL. Free with g_free(). */
char *arrival_find_miss(const char *output, const json_t *argv, const json_t *settings,
                        const json_t *stored_runtime);
