/* Whether a cluster is closed, and which branches have its fix. That follows from git alone; the table `branch_fixes`
 * only saves asking again. */
#pragma once

#include "daemon/common/app/app.h"

/* By its issue or, if it has none, by the fleet's latest word. If fix is not NULL, it gets the commit that has the fix,
 * or NULL if none is known; free that with g_free(). */
bool cluster_is_closed(char **fix, struct db *db, const char *cluster_id);
/* Whether git has lately shown that the branch lacks the fix. branch and fix may be NULL. */
bool branch_lacks_fix(struct db *db, int64_t project_id, const char *branch, const char *fix);
/* {commit, branches: [{branch, has_fix, commit}]}, or NULL if the cluster has no fix. */
json_t *branch_fixes_view(struct db *db, const char *cluster_id);

/* Keeps the table up to date, for the fixed clusters that have failed lately. */
struct branch_watch;

struct branch_watch *branch_watch_new(struct app *app);
void branch_watch_free(void *watch);
/* A ticker_round; data is the watch. */
int branch_watch_tick(void *data, const atomic_bool *stopping, struct error *err);
