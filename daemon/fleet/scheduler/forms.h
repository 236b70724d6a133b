/* The forms in which a hunt's runs failed, and where. The planner's trials say only whether a run hit. */
#pragma once

#include "daemon/clusters/renames.h"
#include "daemon/fleet/scheduler/search.h"

/* The runs of one observation that showed one form or, with no form, all of its runs. */
struct form_count {
    const struct form *form;
    struct plan_probe probe;
    enum plan_status status;
    int64_t runs, passes;
    bool clean; /* this hunt made the build, from clean */
};

struct forms {
    GPtrArray *hunted, *others; /* struct form */
    GArray *counts;             /* struct form_count */
    char *hunted_ids;
    int64_t last_observation;
};

void forms_init(struct forms *forms);
/* Reads the new observations. True if it started over, because the hunted cluster has changed. */
bool forms_update(struct forms *forms, const struct search *search, struct db *db, const struct hunt *hunt);
bool forms_is_hunted(const struct forms *forms, const struct form *form);
void forms_clear(struct forms *forms);
