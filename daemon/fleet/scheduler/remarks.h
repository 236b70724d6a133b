/* What people must know beside a verdict, to read it rightly. */
#pragma once

#include "daemon/fleet/scheduler/search.h"

/* A finished hunt's note, or NULL. Free with g_free(). */
char *remarks_on(struct db *db, const struct search *search, const struct plan_belief *belief, bool local);
