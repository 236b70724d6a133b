#include "daemon/triage/triage.h"

#include "daemon/common/app/clock.h"
#include "daemon/triage/steps.h"

/* What people did comes first, so that nothing is posted against it. */
static int take_steps(struct sync *sync, struct error *err)
{
    if (follow_changes(sync, err) < 0 || known_import_settle(sync, err) < 0 || scrub_issues(sync, err) < 0 ||
        merges_reconcile(sync, err) < 0 || commands_run(sync, err) < 0)
        return -1;
    /* Trouble with git holds up nothing else. */
    struct error git;
    int rc = fixes_follow(sync, &git);
    if (news_send(sync, err) < 0 || filing_run(sync, err) < 0 || review_run(sync, err) < 0 ||
        news_send(sync, err) < 0)
        return -1;
    if (rc < 0)
        *err = git;
    return rc;
}

static int connect_by_hand(struct sync *sync, json_t *actions, struct app *app, const char *project,
                           struct error *err)
{
    if (sync_open(sync, actions, app, project, &app->stopping, err) < 0)
        return -1;
    sync->by_hand = true;
    return sync_connect(sync, err);
}

static int triage_automatic(struct app *app, const char *project, const atomic_bool *cancel,
                            struct error *err)
{
    struct sync sync;
    int rc = sync_open(&sync, NULL, app, project, cancel, err);
    if (rc == 0 && sync_connect(&sync, err) == 0)
        rc = take_steps(&sync, err);
    else if (rc == 0 && err->code != ERR_TRANSIENT && err->code != ERR_CONFLICT)
        rc = -1;
    return sync_close(&sync, rc, err);
}

int triage_by_hand(json_t *actions, struct app *app, const char *project, struct error *err)
{
    struct sync sync;
    int rc = connect_by_hand(&sync, actions, app, project, err) < 0 ? -1 : take_steps(&sync, err);
    return sync_close(&sync, rc, err);
}

int triage_preview(json_t *actions, struct app *app, const char *project, struct error *err)
{
    struct sync sync;
    int rc = sync_open(&sync, actions, app, project, NULL, err);
    if (rc == 0) {
        sync.by_hand = true;
        sync_read_checkout(&sync);
        struct db *db = store_read(app->store);
        news_preview(&sync, db);
        filing_preview(&sync, db);
        review_preview(&sync, db);
        rc = store_end(app->store, db, 0, err);
    }
    return sync_close(&sync, rc, err);
}

int triage_import_known(json_t *actions, struct app *app, const char *project, struct error *err)
{
    struct sync sync;
    bool failed = connect_by_hand(&sync, actions, app, project, err) < 0 || known_import_all(&sync, err) < 0;
    return sync_close(&sync, failed ? -1 : known_import_settle(&sync, err), err);
}

int triage_link(json_t *actions, struct app *app, const char *project, const char *cluster_id,
                const char *issue, struct error *err)
{
    struct sync sync;
    bool failed = connect_by_hand(&sync, actions, app, project, err) < 0;
    return sync_close(&sync, failed ? -1 : merges_link(&sync, cluster_id, issue, err), err);
}

struct triage_schedule {
    struct app *app;
    GHashTable *last_runs; /* struct last_run by project name */
};

struct last_run {
    int64_t ended_ms;
    bool failed;
    struct error error;
};

struct triage_schedule *triage_schedule_new(struct app *app)
{
    struct triage_schedule *schedule = g_new(struct triage_schedule, 1);
    *schedule = (struct triage_schedule){app, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    return schedule;
}

void triage_schedule_free(void *schedule)
{
    g_hash_table_unref(((struct triage_schedule *)schedule)->last_runs);
    g_free(schedule);
}

int triage_schedule_tick(void *data, const atomic_bool *stopping, struct error *err)
{
    struct triage_schedule *schedule = data;
    struct config *config = app_config(schedule->app);
    GString *problems = g_string_new(NULL);
    ARRAY_EACH (const struct project, project, config->projects) {
        struct last_run *last = g_hash_table_lookup(schedule->last_runs, project->name);
        if (!last)
            g_hash_table_insert(schedule->last_runs, g_strdup(project->name),
                                last = g_new0(struct last_run, 1));
        if (project->triage.tracker.kind == TRACKER_NONE || !project->triage.automatic) {
            last->failed = false;
        } else if (!*stopping &&
                   (double)(clock_now_ms() - last->ended_ms) >= 1000 * project->triage.interval_s) {
            last->failed = triage_automatic(schedule->app, project->name, stopping, &last->error) < 0;
            last->ended_ms = clock_now_ms();
        }
        if (last->failed)
            g_string_append_printf(problems, "%s%s: %s", problems->len ? "; " : "", project->name,
                                   last->error.message);
    }
    int rc = problems->len ? error_set(err, ERR_TRANSIENT, "%s", problems->str) : 0;
    g_string_free(problems, TRUE);
    config_unref(config);
    return rc;
}
