/* Gathers from the database what the planner decides by. */
#pragma once

#include "daemon/fleet/scheduler/search.h"
#include "daemon/fleet/scheduler/workers.h"

struct evidence {
    GArray *in_flight; /* struct plan_probe: the jobs that have started, and any that the caller adds */
    GArray *cached;    /* struct plan_build */
    GArray *hosts;     /* int */
    struct plan_evidence fixed;
};

void evidence_gather(struct evidence *out, struct search *search, struct db *db, const struct hunt *hunt,
                     const struct fleet_survey *runners);
/* Valid until in_flight changes. */
struct plan_evidence evidence_view(const struct evidence *evidence);
void evidence_clear(struct evidence *evidence);
