/* The checkouts of a project's other repositories, inside its own. */
#pragma once

#include "worker/build/source_repo.h"

/* Replaces whatever is at each companion's path. `own` lends its runner and its cache. */
int companions_check_out(const char *checkout, const struct source_repo *own, const struct job_source *source,
                         struct error *err);
