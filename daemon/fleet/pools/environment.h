/* What a pool's commands are told about one worker. docs/fleet.md lists it. */
#pragma once

#include "daemon/common/app/app.h"

/* What is the same for every worker. */
struct pool_environment {
    char *folder;  /* that holds the token files */
    char *server;  /* the daemon's URL, for a pool that names none */
    char *ca_file; /* the daemon's certificate, or NULL */
    char *program;
};

/* url is where the daemon listens. */
int pool_environment_open(struct pool_environment *out, struct app *app, const char *url, struct error *err);
void pool_environment_clear(struct pool_environment *environment);

json_t *pool_environment_variables(const struct pool_environment *environment, const struct config *config,
                                   const struct pool *pool, const char *platform, const char *worker);
/* heisen-worker's options, less those that name files. */
json_t *pool_environment_arguments(const struct pool_environment *environment, const struct pool *pool,
                                   const char *worker);

/* Only the daemon's user can read the file. */
int pool_environment_write_token(const struct pool_environment *environment, const char *worker,
                                 const char *token, struct error *err);
void pool_environment_remove_token(const struct pool_environment *environment, const char *worker);
