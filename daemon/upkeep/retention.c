#include "daemon/upkeep/retention.h"

#include "daemon/common/app/clock.h"
#include "daemon/upkeep/prune.h"

/* Lets other processes have the write lock too. */
enum { PAUSE_US = 2000 };

/* The cutoff moves once a day, so that most rounds find nothing to do. */
static struct retention_policy read_policy(struct app *app)
{
    struct config *config = app_config(app);
    int64_t first_day = time(NULL) / SECONDS_PER_DAY - config->retention.days;
    struct retention_policy policy = {config->retention.prune ? first_day * SECONDS_PER_DAY : INT64_MIN,
                                      config->retention.examples};
    config_unref(config);
    return policy;
}

static int run_stage(struct app *app, const struct prune_stage *stage, const atomic_bool *stopping,
                     struct error *err)
{
    while (!*stopping) {
        struct retention_policy policy = read_policy(app);
        struct db *db = store_read(app->store);
        bool due = stage->is_due(db, &policy);
        int rc = store_end(app->store, db, 0, err);
        if (rc < 0 || !due)
            return rc;
        db = store_write(app->store);
        stage->step(db, &policy);
        if (store_end(app->store, db, 0, err) < 0)
            return -1;
        g_usleep(PAUSE_US);
    }
    return 0;
}

int retention_apply(struct app *app, const atomic_bool *stopping, struct error *err)
{
    for (const struct prune_stage *stage = prune_stages; stage->step; stage++)
        if (run_stage(app, stage, stopping, err) < 0)
            return -1;
    return 0;
}
