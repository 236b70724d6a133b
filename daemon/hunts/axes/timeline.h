/* The axis of a project with companions: the commits of all its repositories in one line, by their dates. So each point
 * is a set of commits that were the newest at one time, and should build together; and each step moves one
 * repository along its first parents. */
#pragma once

#include "core/plan/axis.h"
#include "daemon/hunts/axes/commits.h"

/* Pins the spec's ends in every repository, as commit_axis_pin() does in one. */
int timeline_open(struct axis **out, struct app *app, const struct config *config, const struct hunt *hunt,
                  struct hunt_spec *spec, const atomic_bool *cancel, struct error *err);
