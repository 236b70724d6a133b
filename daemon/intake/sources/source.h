/* One CI service of one project, as configured. */
#pragma once

#include "daemon/common/app/app.h"
#include "daemon/intake/sources/adapter.h"
#include "daemon/intake/sources/client.h"

struct source {
    const struct adapter *adapter;
    const struct config *config;
    const char *project;
    const struct source_config *settings;
    char *name;    /* its URL and repository, which its place is kept under */
    bool repeated; /* an earlier source of the project has the same name, so this one is not polled */

    /* Set for a turn of the poller. */
    struct app *app;
    int64_t id, configured_at, since;
    struct client client, helix;
};

/* Those of one project or, for NULL, of all, as struct source. They borrow config. */
GArray *sources_configured(const struct config *config, const char *project);
/* The id of its row, which is created on first use. db is the writer. */
int64_t source_intern(struct db *db, const struct source *source);
/* Its row, or NULL. */
json_t *source_row(struct db *db, const struct source *source);

/* Whether name matches a setting's regular expression; true if that is NULL. */
bool source_wants(const char *pattern, const char *name);
/* Whether the run's passes count towards a rate, and the operator wants them. */
bool source_wants_passes(const struct source *source, const json_t *run);

/* Whether the object has this text, in any case, under key. */
bool source_says(const json_t *object, const char *key, const char *text);
/* A branch's name without the prefixes that services put before it. Points into ref. */
const char *source_branch(const char *ref);
