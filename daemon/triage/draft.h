/* The whole text of a new issue, with its labels and assignees. */
#pragma once

#include "daemon/triage/routing.h"

struct draft {
    char *title, *body;
    char *section; /* the part of the body that is kept up to date */
    struct routing routing;
    GArray *news; /* the struct news that the body already tells */
};

void draft_issue(struct draft *out, struct db *db, const struct sync *sync, const char *cluster_id);
/* Accepts a zeroed one. */
void draft_clear(struct draft *draft);
