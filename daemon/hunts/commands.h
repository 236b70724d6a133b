/* From the names in a report to the operator's commands, through a project's ordered rules. */
#pragma once

#include "daemon/common/config/config.h"
#include "daemon/hunts/spec.h"

/* Starts a spec with what says how to build and run the test. names->platform is required. The names reach the
 * commands only as arguments and variables. The spec borrows nothing from the arguments. */
int commands_resolve(struct hunt_spec *spec, const struct config *config, const struct project *project,
                     const struct test_names *names, struct error *err);
/* The variables that tell a command which platform it is for. */
json_t *commands_platform_variables(const char *name);
