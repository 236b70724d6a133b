/* A hunt on this machine, from the command line to its answer. */
#pragma once

#include "cli/local/spec.h"
#include "core/plan/plan.h"

struct local_request {
    enum plan_goal goal;
    const char *cluster_id; /* or NULL */
    struct ends ends;       /* with GOAL_VERIFY and no old end, where the cluster was seen to fail */
    int64_t measure_runs;
    bool minimise, fresh;
};

/* *hunt is finished, and is not "untestable", which is an error. */
int local_run(json_t **hunt, struct cli *cli, const struct local_request *request, struct error *err);
/* What --jobs says, or one for each core. */
int local_slots(int *out, const struct cli *cli, struct error *err);
