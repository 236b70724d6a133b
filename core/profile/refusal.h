/* Tells a runtime's refusal of a stress setting from a failure that the setting provokes. */
#pragma once

#include "core/profile/profile.h"

/* The line of output that refuses one of settings, or NULL. Free with g_free().
 *
 * Such a line has one of the usual phrases beside the setting's name, or matches one of the runtime's refusals.
 * If the run crashed, only the latter count, since a runtime usually refuses with an orderly exit. */
char *refusal_find(const char *output, bool crashed, const json_t *settings, const json_t *stored_runtime);
