/* Stress profiles, and what a planner's variant means in one.
 *
 * A setting is a string: "NAME=value" for the environment, "-option" for the runtime, "build:NAME=value" for
 * the build, "host:NAME=value" for pressure on the machine. A profile is plain JSON, so a hunt can store its
 * own. */
#pragma once

#include "base/error.h"
#include "base/json.h"
#include "core/plan/plan.h"

/* A profile with no stress at all. */
json_t *profile_plain(void);
/* ERR_NOT_FOUND lists the names. */
int profile_builtin(json_t **out, const char *name, struct error *err);
int profile_parse(json_t **out, const char *file_name, const char *text, size_t size, struct error *err);
/* Marks the scenario that a failing job used, adding it if need be. Settings that the profile does not
 * declare, or with values that are not plainly data, are ignored: they come from a report. */
void profile_adopt(json_t *profile, const json_t *reported_settings);

/* Fills the scenarios, switches and knobs of problem. Free its two arrays with g_free(). */
void profile_describe(struct plan_problem *problem, const json_t *profile);
/* NULL for scenario 0. */
const char *profile_scenario_name(const json_t *profile, int scenario);
/* PLAN_NONE if there is none. */
int profile_scenario_index(const json_t *profile, const char *name);
/* The settings of a variant, with its seed and knob filled in. */
json_t *profile_settings(const json_t *profile, const struct plan_variant *variant);
/* Changes the "build" and "test" objects of a job (docs/worker-protocol.md) so that they run under settings. */
void profile_apply(json_t *build, json_t *test, const json_t *profile, const json_t *settings);
