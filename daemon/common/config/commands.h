/* From the names in a report to the operator's commands, through a project's ordered rules. */
#pragma once

#include "daemon/common/config/config.h"

bool commands_rule_matches(const json_t *rule, const struct test_names *names);
/* The platform of the first matching rule that has one, or NULL. Borrowed from project. */
const char *commands_platform(const json_t *project, const struct test_names *names);
/* The part of a hunt's spec (daemon/hunts/hunts.h) that says how to build and run the test. names->platform
 * is required. The names reach the commands only as arguments and variables. */
int commands_resolve(json_t **spec, const struct config *config, const json_t *project,
                     const struct test_names *names, struct error *err);
/* The variables that tell a command which platform it is for. */
json_t *commands_platform_variables(const char *name);
