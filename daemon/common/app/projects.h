#pragma once

#include "daemon/common/store/db.h"

#define PROJECT_DEFAULT "default"

int project_check_name(const char *name, struct error *err);
/* Its id, or 0 if there is no such project. */
int64_t project_find(struct db *db, const char *name);
/* Creates the project on first use. */
int64_t project_id(struct db *db, const char *name);
void project_count_report(struct db *db, int64_t id);
