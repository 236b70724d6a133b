/* The text of a starting configuration, from config/init.yaml. */
#pragma once

#include "base/error.h"
#include "base/json.h"

/* {text, kind}. repository is as repository_describe() gives it. With a NULL kind, the files in the current
 * folder decide, then those at the top; if they do not, kind is null and the commands are left to fill in. */
int starter_compose(json_t **out, const json_t *repository, const char *project, const char *kind,
                    struct error *err);
