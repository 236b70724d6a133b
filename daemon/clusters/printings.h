/* Builds differ in how much of one failure they print: some leave out an assertion's function, UBSan's stack, or the
 * rest of a statement that is wrapped. Those details tell look-alike bugs apart, so they stay in the signature. */
#pragma once

#include "core/signature/failure.h"
#include "daemon/common/store/db.h"

/* For a failure whose key the project does not have: the signature that is a fuller or a briefer printing of it. 0 if
 * there is none, if their lines are too far apart, or if the briefer of the two could as well be a printing of
 * another bug. */
int64_t printings_find_other(struct db *db, int64_t project_id, const struct failure *failure);
