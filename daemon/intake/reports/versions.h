/* The versions that a report gives: of companions, toolchains, or anything else that a run was made with. */
#pragma once

#include <stdio.h>

#include "base/error.h"
#include "daemon/common/config/project.h"

/* project may be NULL. */
bool versions_need_text(const struct project *project);
/* Adds them to out: from the rest of input, which may be NULL, and from given, as NAME=VALUE,..., which wins. */
int versions_read(json_t *out, const struct project *project, const char *given, FILE *input,
                  struct error *err);
