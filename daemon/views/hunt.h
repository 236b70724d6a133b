/* Hunts and their rates as the API shows them. */
#pragma once

#include "daemon/common/store/db.h"

/* NULL lets every hunt through. */
struct hunt_filter {
    const char *project, *state, *cluster_id;
    bool with_nightly;
};

/* Summaries of the hunts before the one with this id, newest first. */
json_t *hunt_list(struct db *db, const struct hunt_filter *filter, int64_t before, int64_t limit);
/* NULL if there is no such hunt in scope, which is a project's name or NULL. daemon/hunts/view.h decodes it. */
json_t *hunt_view(struct db *db, int64_t id, const char *scope);
/* Adds rate and interval to a row that has hits and passes. */
void rate_annotate(json_t *row);
/* The same for each of the rows, which it gives back. */
json_t *rates_annotate(json_t *rows);
/* Appends those of the hunt's rates that earlier hunts have not given. A night's must be of new conditions, and not
 * just of a new commit, or every night would add some. */
void rates_gather(json_t *rates, const json_t *hunt);
/* Adds the hunts that were started with it and, if it is a night's cell, that night. */
void hunt_add_relatives(json_t *hunt, struct db *db);
