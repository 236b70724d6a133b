/* Whether a failure needs stress to be searched for. */
#pragma once

#include "core/plan/plan.h"

/* True once the runs show that a search at the failure's own rate would outlast the budget. It asks for no runs, so
 * it costs a commoner failure nothing. */
bool rarity_is_prohibitive(const struct plan_problem *problem, const struct plan_evidence *evidence);
