/* The versions that a report gives: of companions, toolchains, or anything else that a run was made with. */
#pragma once

#include <stdio.h>

#include "base/error.h"
#include "daemon/common/config/project.h"

struct report_versions {
    json_t *named; /* from names to versions */
    char *commit;  /* what the project's commit_pattern found, or NULL */
};

/* project may be NULL. */
bool versions_need_text(const struct project *project);
/* Reads them from the rest of input, which may be NULL, and from given, as NAME=VALUE,..., which wins. */
int versions_read(struct report_versions *out, const struct project *project, const char *given, FILE *input,
                  struct error *err);
void versions_clear(struct report_versions *versions);
