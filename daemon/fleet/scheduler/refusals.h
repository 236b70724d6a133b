/* Jobs whose runtime refused a stress setting. Their runs say nothing about the test. */
#pragma once

#include "daemon/common/store/db.h"

/* What the runtime said, if every run of the result ended in a refusal; or NULL. Free with g_free(). */
char *refusal_of_result(const json_t *result, const json_t *stress, const json_t *runtime);
/* A runtime refuses a setting every time, so a pass shows that the words came from something else. */
bool refusal_is_disproved(struct db *db, int64_t job_id, const char *host);
/* Which scenarios, switches and knobs a hunt dropped, and why; or NULL. Free with g_free(). */
char *refusals_remark(struct db *db, int64_t hunt_id);
