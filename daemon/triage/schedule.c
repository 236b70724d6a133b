#include "daemon/triage/schedule.h"

#include "daemon/common/app/clock.h"
#include "daemon/triage/triage.h"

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
