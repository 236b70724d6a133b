/* Gives stress to a hunt that was started with none, once its failure proves too rare. */
#pragma once

#include "daemon/fleet/scheduler/search.h"

/* step is what the planner would do next without it. */
bool escalation_is_due(const struct search *search, const struct plan_evidence *evidence,
                       const struct plan_step *step);
/* Changes the hunt's stored spec, so its search must be opened again. */
int escalation_store(struct db *db, const struct search *search, struct error *err);
/* What the hunt's note says of stress that was added, or that would be worth a try; or NULL. Free with g_free(). */
char *escalation_remark(struct db *db, const struct search *search, const struct plan_belief *belief,
                        bool local);
