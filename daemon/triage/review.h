/* Keeps open issues up to date: counts in place, and a comment for each piece of news. */
#pragma once

#include "daemon/triage/round.h"

int review_run(struct round *round, struct error *err);
/* Only notes what that would post. */
void review_preview(struct round *round, struct db *db);
