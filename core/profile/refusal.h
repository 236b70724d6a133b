/* Tells a runtime's refusal of a stress setting from a failure that the setting provokes. */
#pragma once

#include "base/json.h"

/* The line of output that refuses one of settings, or NULL. Free with g_free().
 *
 * Such a line has one of the usual phrases beside the setting's name, or matches the refusals of runtime, which is
 * a profile's. Only the latter count if the run crashed: a refusal is an orderly exit, unless the profile knows
 * better. */
char *refusal_find(const char *output, bool crashed, const json_t *settings, const json_t *runtime);
