/* Decides which findings are failures. One crash is usually reported several times over (assertion, signal, verdict,
 * exit status), and a passing run can print anything. */
#pragma once

#include "core/signature/findings.h"

/* Drops all that are no failures. A bare exit status is one only with exit_counts, and if nothing explains it. */
void rank_findings(struct findings *findings, const struct scan_context *context, bool exit_counts);
