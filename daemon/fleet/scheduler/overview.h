/* The fleet as people see it: its workers, the jobs that wait for them, and the pools that start them. */
#pragma once

#include "daemon/common/store/db.h"

/* {workers, queue, pools}. With a project, only what may serve it, and nothing of other projects' jobs. */
json_t *overview_of_fleet(struct db *db, const char *project);
