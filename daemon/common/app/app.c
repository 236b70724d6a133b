#include "daemon/common/app/app.h"

int app_open(struct app **out, const char *database, const char *config_path, struct error *err)
{
    struct app *app = g_new0(struct app, 1);
    waker_init(&app->jobs_waiting);
    waker_init(&app->hunts_changed);
    g_mutex_init(&app->config_lock);
    app->config_path = config_path ? g_canonicalize_filename(config_path, NULL) : NULL;
    if (config_load(&app->config, config_path, err) < 0 ||
        store_open(&app->store, database ? database : app->config->database, err) < 0) {
        app_close(app);
        return -1;
    }
    *out = app;
    return 0;
}

void app_close(struct app *app)
{
    if (!app)
        return;
    store_close(app->store);
    config_unref(app->config);
    waker_clear(&app->jobs_waiting);
    waker_clear(&app->hunts_changed);
    g_mutex_clear(&app->config_lock);
    g_free(app->config_path);
    g_free(app);
}

struct config *app_config(struct app *app)
{
    g_mutex_lock(&app->config_lock);
    struct config *config = config_ref(app->config);
    g_mutex_unlock(&app->config_lock);
    return config;
}

int app_check_rules(struct app *app, struct error *err)
{
    struct config *config = app_config(app);
    int rc = config_check_rules(config, err);
    config_unref(config);
    return rc;
}

/* Takes config. */
static void replace_config(struct app *app, struct config *config)
{
    g_mutex_lock(&app->config_lock);
    struct config *old = app->config;
    app->config = config;
    g_mutex_unlock(&app->config_lock);
    config_unref(old);
}

int app_reload(struct app *app, struct error *err)
{
    struct config *config = NULL;
    if (config_load(&config, app->config_path, err) < 0 || config_check_rules(config, err) < 0) {
        config_unref(config);
        return -1;
    }
    replace_config(app, config);
    return 0;
}

int app_store_config_path(struct app *app, struct error *err)
{
    struct db *db = store_write(app->store);
    db_exec(db, "UPDATE daemon SET config_path = ?", app->config_path);
    return store_end(app->store, db, 0, err);
}

bool app_store_reader(struct db *db, const char *version)
{
    return db_exec(db, "UPDATE daemon SET reader = ?1 WHERE reader IS NOT ?1", version);
}

int app_adopt_daemon_config(struct app *app, struct error *err)
{
    struct db *db = store_read(app->store);
    char *path = db_text(db, "SELECT config_path FROM daemon");
    int rc = store_end(app->store, db, 0, err);
    if (rc == 0 && path && g_file_test(path, G_FILE_TEST_EXISTS)) {
        g_free(app->config_path);
        app->config_path = g_steal_pointer(&path);
        struct config *config;
        if ((rc = config_load(&config, app->config_path, err)) == 0)
            replace_config(app, config);
    }
    g_free(path);
    return rc;
}
