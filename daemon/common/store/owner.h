/* One process owns a hunt. The kernel holds the claim, so it ends with the process, however that ends. */
#pragma once

#include "daemon/common/store/store.h"

/* In place of a hunt's id: all the hunts that the fleet does. */
enum { OWNER_FLEET = 0 };
/* Likewise: the polling of CI services. */
#define OWNER_SOURCES (INT64_MAX - 1)
/* Likewise: removing secrets after an upgrade. */
#define OWNER_SCRUB (INT64_MAX - 2)
/* Likewise: reclustering after an upgrade. */
#define OWNER_UPGRADE (INT64_MAX - 3)

/* Close *fd to give the claim up. ERR_CONFLICT if another process has it. */
int owner_claim(int *fd, struct store *store, int64_t hunt_id, struct error *err);
/* Whether anyone has it now, this process included. */
bool owner_exists(struct store *store, int64_t hunt_id);
