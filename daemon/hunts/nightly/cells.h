/* A night's matrix. Each cell becomes a hunt that measures one test under one scenario, whatever may fail. */
#pragma once

#include "daemon/common/config/config.h"
#include "daemon/common/store/db.h"

/* The scenario with no stress, unless a profile has its own of that name. */
#define CELL_PLAIN "plain"

enum { NIGHT_MAX_CELLS = 100000 };

/* The cells c of one night, with their hunts h. They are few among its cells, so the hunts are read first. */
#define FROM_RUNNING_CELLS \
    " FROM hunts h CROSS JOIN night_cells c ON c.hunt_id = h.id WHERE h.state = 'running' AND +c.night_id = ?"

/* Adds a row for each cell of the project's `nightly`. Refuses a scenario that a test's profile lacks. */
int cells_create(struct db *db, const struct config *config, const json_t *project, int64_t night_id,
                 struct error *err);
/* Starts cells until each platform has its share running. night has id, project_id, commit_id and seconds_left. */
void cells_start(struct db *db, const struct config *config, const json_t *project, const json_t *night);
