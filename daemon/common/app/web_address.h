/* Where people reach the pages. */
#pragma once

#include "daemon/common/config/config.h"
#include "daemon/common/store/db.h"

/* Notes where a daemon listens. True if it is the first on this database. */
bool web_address_record(struct db *db, const char *url);
/* The configured address, or else where the daemon last listened, with no final slash; NULL if neither is
 * known. Free with g_free(). */
char *web_address_of_pages(struct db *db, const struct config *config);
/* A cluster's page, for people elsewhere: so NULL unless the address is configured. Free with g_free(). */
char *web_address_of_cluster(const struct config *config, const char *cluster_id);
