/* Tests, and how they have fared in CI. */
#pragma once

#include "daemon/common/store/db.h"

/* Those whose names hold the words, in order of arrival, after the one with this id. project and words may be
 * NULL. */
json_t *test_list(struct db *db, const char *project, const char *words, int64_t after, int64_t limit);
/* only is the project to look in. It may be NULL if just one has a test of that name. */
int test_history(json_t **out, struct db *db, const char *only, const char *name, int64_t first_day,
                 struct error *err);
