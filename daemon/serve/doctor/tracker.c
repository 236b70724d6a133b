#include "daemon/triage/tracker.h"
#include "daemon/common/app/clock.h"
#include "daemon/serve/doctor/checks.h"

static int stop_at_first(void *context, const struct tracker_issue *issue, struct error *err)
{
    return 1;
}

/* state is the bot's own record, or NULL. While that says to leave the tracker alone, so does this. */
static void check_tracker(struct examination *exam, const struct tracker_config *settings,
                          const char *address, const json_t *state)
{
    static const char MEND_ACCESS[] =
        "Check its 'url' and 'repository', and that the token may read and write issues; then run `heisen triage`.";
    bool is_resting = json_get_int(state, "not_before_ms", 0) > clock_now_ms();
    struct backoff backoff = {0};
    struct tracker *tracker = NULL;
    struct error why;
    if (tracker_open(&tracker, settings, exam->config->folder, &backoff, &exam->app->stopping, &why) < 0)
        examination_add(exam, FINDING_PROBLEM, EXAMINATION_MEND_SECRET, "%s", why.message);
    else if (!is_resting && tracker_list(tracker, &(struct tracker_filter){0}, stop_at_first, NULL, &why) < 0)
        examination_add(exam, FINDING_PROBLEM, MEND_ACCESS, "its issues cannot be read: %s", why.message);
    else if (json_get_text(state, "problem", NULL))
        examination_add(exam, FINDING_PROBLEM, MEND_ACCESS, "the bot is held up: %s",
                        json_get_text(state, "problem", ""));
    else if (is_resting)
        examination_add(exam, FINDING_NOTE, "Run this again later.", "%s has asked for a pause", address);
    else
        examination_add(exam, FINDING_OK, NULL, "%s shows its issues; writing was not tried", address);
    tracker_close(tracker);
}

int doctor_check_tracker(struct examination *exam, struct error *err)
{
    const struct tracker_config *settings = &config_triage(exam->config, exam->name)->tracker;
    if (settings->kind == TRACKER_NONE)
        return 0;
    char *address = tracker_address(settings);
    struct db *db = store_read(exam->app->store);
    json_t *state = db_row(
        db,
        "SELECT not_before_ms, coalesce(t.problem, (SELECT i.problem FROM issues i JOIN clusters c ON c.id = i.cluster_id"
        "  WHERE i.tracker = t.tracker AND c.project_id = p.id AND i.problem IS NOT NULL AND i.state <> 'gone')) AS problem"
        " FROM trackers t JOIN projects p ON p.id = t.project_id WHERE p.name = ? AND t.tracker = ?",
        exam->name, address);
    int rc = store_end(exam->app->store, db, 0, err);
    if (rc == 0)
        check_tracker(exam, settings, address, state);
    json_decref(state);
    g_free(address);
    return rc;
}
