/* What handlers and services share, in the daemon and in a command that works on the database itself. */
#pragma once

#include <stdatomic.h>

#include "daemon/common/app/waker.h"
#include "daemon/common/config/config.h"
#include "daemon/common/store/store.h"

struct app {
    struct store *store;
    struct waker jobs_waiting;  /* for workers; the hint is the host that should look first */
    struct waker hunts_changed; /* for the scheduler */
    char *config_path;          /* or NULL */
    atomic_bool stopping;       /* the daemon is stopping, so handlers give up on git and outside services */
    GMutex config_lock;
    struct config *config; /* read through app_config() */
};

/* Either path may be NULL. database beats the configuration's, which beats the default under $XDG_STATE_HOME. */
int app_open(struct app **out, const char *database, const char *config_path, struct error *err);
void app_close(struct app *app);
/* The daemon calls this, for app_adopt_daemon_config(). */
int app_store_config_path(struct app *app, struct error *err);
/* Stores which version of the log reader the database is kept for. Returns whether that is a change. */
bool app_store_reader(struct db *db, const char *version);
/* Takes up the configuration that the daemon last ran with on this database, so that both read reports alike. */
int app_adopt_daemon_config(struct app *app, struct error *err);
/* Today's configuration, which a reload will not change. Release it with config_unref(). */
struct config *app_config(struct app *app);
/* config_check_rules() of today's configuration. */
int app_check_rules(struct app *app, struct error *err);
/* Keeps the old configuration if the new one is bad. */
int app_reload(struct app *app, struct error *err);
