/* What an issue may say about a cluster: nothing that comes from a local hunt.
 *   id
 *   page         its address, or null
 *   example      {signature, excerpt, fields, files, test, job, url, commit, platform, stress} of a typical failure
 *   total        {failures, first_seen, last_seen}
 *   counts       [{kind, name, failures, rivals}]: the largest few of the rival branches, archs, scenarios and tests
 *   latest       [{job, url, commit, day}]
 *   blamer       the hunt that says when it began, as hunt_view() gives it; or absent
 *   reproducer   the newest hunt with a command; or absent
 *   rates        of all its hunts */
#pragma once

#include "daemon/triage/round.h"

json_t *facts_gather(struct db *db, const struct round *round, const char *cluster_id);
