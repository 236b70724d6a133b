/* One pool of the configuration, laid over the ready one in config/pools/ that it uses. schema/pools.schema.json
 * says what each setting means. All of it is borrowed from the struct config. */
#pragma once

#include "base/error.h"
#include "base/record.h"

struct pool {
    const char *name, *start;
    const char *stop, *project, *server, *ca_file; /* each may be NULL */
    const json_t *platforms, *labels;
    bool emulated;
    int workers, slots; /* at least 1 */
    double idle_s, arrival_s;
    const json_t *arches;   /* read through pool_settings() */
    const json_t *required; /* the settings that must have a value */
    const json_t *written;  /* the whole section, only for noticing that it has changed */
};

/* Fills the defaults into object, and checks it. Relative paths start from folder. */
int pool_load(struct pool *pool, const char *name, json_t *object, const char *folder, struct error *err);
/* The settings, by name, for one of the pool's platforms. */
const json_t *pool_settings(const struct pool *pool, const char *platform);
