/* What a pool's commands are told about one worker. docs/fleet.md lists it. */
#pragma once

#include "daemon/common/app/app.h"

/* What is the same for every worker. */
struct briefing {
    char *folder;  /* of token files */
    char *server;  /* for a pool that names none */
    char *ca_file; /* to trust that by, or NULL */
    char *program;
};

/* url is where the daemon listens. */
int briefing_open(struct briefing *out, struct app *app, const char *url, struct error *err);
void briefing_clear(struct briefing *briefing);

json_t *briefing_variables(const struct briefing *briefing, const struct config *config, const json_t *pool,
                           const char *platform, const char *worker);
/* heisen-worker's options, less those that name files. */
json_t *briefing_arguments(const struct briefing *briefing, const json_t *pool, const char *worker);

/* For the daemon's user alone. */
int briefing_write_token(const struct briefing *briefing, const char *worker, const char *token,
                         struct error *err);
void briefing_remove_token(const struct briefing *briefing, const char *worker);
