/* Gathers from the database what the planner decides by. */
#pragma once

#include "daemon/fleet/scheduler/search.h"

struct evidence {
    GArray *in_flight; /* struct plan_probe: the jobs that have started, and any that the caller adds */
    GArray *cached;    /* struct plan_build */
    GArray *hosts;     /* int */
    struct plan_evidence fixed;
};

/* hunt is the hunt's row, and survey comes from fleet_survey(). */
void evidence_gather(struct evidence *out, struct search *search, struct db *db, const json_t *hunt,
                     const json_t *survey);
/* Valid until in_flight changes. */
struct plan_evidence evidence_view(const struct evidence *evidence);
void evidence_clear(struct evidence *evidence);
