#pragma once

#include "daemon/triage/round.h"

/* Makes an existing issue the cluster's, in place of any that it had. name is its number or its URL. */
int link_issue(struct round *round, const char *cluster_id, const char *name, struct error *err);
