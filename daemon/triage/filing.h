/* Files the clusters that deserve it, each once. */
#pragma once

#include "daemon/triage/round.h"

int filing_run(struct round *round, struct error *err);
/* Only notes what that would post. */
void filing_preview(struct round *round, struct db *db);
