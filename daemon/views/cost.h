/* What flakes have cost lately, in all and by cluster, beside as many days before. */
#pragma once

#include "daemon/clusters/failed_reports.h"

enum { COST_MAX_DAYS = FAILED_REPORTS_KEPT_DAYS / 2 };

struct cost_query {
    const char *project, *sort; /* or NULL */
    int64_t days, limit;
};

int cost_view(json_t **out, struct db *db, const struct cost_query *query, struct error *err);
