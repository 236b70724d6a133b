/* A new issue, whole. */
#pragma once

#include "daemon/triage/round.h"

/* {title, body, labels, assignees}, with the body's section and the news that it already tells. */
json_t *draft_issue(struct db *db, const struct round *round, const char *cluster_id);
