/* Checks a project's tracker and its CI services. */
#include <inttypes.h>

#include "core/plural.h"
#include "daemon/common/app/clock.h"
#include "daemon/intake/sources/source.h"
#include "daemon/serve/doctor/doctor.h"
#include "daemon/triage/tracker.h"

#define MEND_SECRET \
    "Give the daemon that variable or file. To check with its environment, run this with --server."

#define MEND_APP "Check the App's id and key, and grant the permissions on its installation."

static int stop_at_first(void *context, const struct tracker_issue *issue, struct error *err)
{
    return 1;
}

/* problem is the one that the bot has recorded, or NULL. While the bot is backing off, this sends nothing either. */
static void check_tracker(struct examination *exam, const struct tracker_config *settings,
                          const char *address, bool is_resting, const char *problem)
{
    static const char MEND_ACCESS[] =
        "Check its 'url' and 'repository', and that the token may read and write issues; then run `heisen triage`.";
    struct backoff backoff = {0};
    struct tracker *tracker = NULL;
    struct error why;
    if (tracker_open(&tracker, settings, exam->config->folder, &backoff, &exam->app->stopping, &why) < 0)
        examination_add(exam, FINDING_PROBLEM, MEND_SECRET, "%s", why.message);
    else if (!is_resting && remote_check_app(tracker->remote, &why) < 0)
        examination_add(exam, FINDING_PROBLEM, MEND_APP, "%s", why.message);
    else if (!is_resting && tracker_list(tracker, &(struct tracker_filter){0}, stop_at_first, NULL, &why) < 0)
        examination_add(exam, FINDING_PROBLEM, MEND_ACCESS, "its issues cannot be read: %s", why.message);
    else if (problem)
        examination_add(exam, FINDING_PROBLEM, MEND_ACCESS, "the bot is held up: %s", problem);
    else if (is_resting)
        examination_add(exam, FINDING_NOTE, "Run this again later.", "%s has asked for a pause", address);
    else
        examination_add(exam, FINDING_OK, NULL, "%s shows its issues; writing was not tried", address);
    tracker_close(tracker);
}

int doctor_check_tracker(struct examination *exam, struct error *err)
{
    const struct tracker_config *settings = &exam->project->triage.tracker;
    if (settings->kind == TRACKER_NONE)
        return 0;
    char *address = tracker_address(settings);
    struct db *db = store_read(exam->app->store);
    struct db_result *row = db_query(
        db,
        "SELECT not_before_ms, coalesce(t.problem, (SELECT i.problem FROM issues i JOIN clusters c ON c.id = i.cluster_id"
        "  WHERE i.tracker = t.tracker AND c.project_id = p.id AND i.problem IS NOT NULL AND i.state <> 'gone')), shortfalls"
        " FROM trackers t JOIN projects p ON p.id = t.project_id WHERE p.name = ? AND t.tracker = ?",
        exam->name, address);
    int rc = store_end(exam->app->store, db, 0, err);
    int64_t not_before_ms = 0;
    const char *problem = NULL;
    const json_t *shortfalls = NULL;
    db_next(row, &not_before_ms, &problem, &shortfalls);
    if (rc == 0)
        check_tracker(exam, settings, address, not_before_ms > clock_now_ms(), problem);
    const char *topic;
    json_t *text;
    json_object_foreach ((json_t *)shortfalls, topic, text)
        examination_add(exam, FINDING_PROBLEM,
                        "Give the bot that right. This is shown until it has next used it.", "%s",
                        json_string_value(text));
    db_result_free(row);
    g_free(address);
    return rc;
}

/* The poller keeps each source's troubles, so this spends none of a service's rate limit. */

static int read_secret(const struct source *source, const struct secret_place *place, const char *name,
                       struct error *err)
{
    char *secret = NULL;
    int rc = remote_secret(&secret, place, name, source->config->folder, err);
    g_free(secret);
    return rc;
}

/* An App's sign-in has a rate limit of its own. */
static int check_app(struct examination *exam, const struct source *source, struct error *err)
{
    struct remote_options options = source_remote_options(source, &exam->app->stopping);
    options.backoff = &(struct backoff){0};
    struct remote *remote = NULL;
    int rc = remote_open(&remote, &options, err) < 0 ? -1 : remote_check_app(remote, err);
    remote_close(remote);
    return rc;
}

/* One for each reason, so that expired files do not hide a refusal. */
static void note_skipped(struct examination *exam, const struct source *source, const json_t *files)
{
    json_t *reasons = json_array();
    JSON_EACH (file, files) {
        const char *why = json_get_text(file, "why", "");
        if (json_has_text(reasons, why))
            continue;
        json_array_append_new(reasons, json_string(why));
        examination_add(exam, FINDING_NOTE, "`heisen sources` lists more.", "%s: %s was skipped: %s",
                        source->name, json_get_text(file, "file", ""), why);
    }
    json_decref(reasons);
}

static void check_source(struct examination *exam, const struct source *source, const json_t *view)
{
    struct error why;
    if (read_secret(source, &source->settings->endpoint.token, "token", &why) < 0 ||
        read_secret(source, &source->settings->webhook_secret, "webhook_secret", &why) < 0 ||
        read_secret(source, &source->settings->helix.token, "token", &why) < 0)
        examination_add(exam, FINDING_PROBLEM, MEND_SECRET, "%s: %s", source->name, why.message);
    else if (source->settings->endpoint.app_id && check_app(exam, source, &why) < 0)
        examination_add(exam, FINDING_PROBLEM, MEND_APP, "%s: %s", source->name, why.message);
    else if (json_get_text(view, "error", NULL))
        examination_add(exam, FINDING_PROBLEM,
                        "Check its address and its token's rights, and try again with `heisen sources poll`.",
                        "%s: %s", source->name, json_get_text(view, "error", ""));
    else if (!json_get_int(view, "polled_at", 0))
        examination_add(exam, FINDING_NOTE, "`heisen sources poll` tries it now.",
                        "%s has not been polled yet", source->name);
    else if (!json_get_int(view, "runs", 0))
        examination_add(exam, FINDING_NOTE, "If CI has run lately, check 'pipelines' and 'backfill'.",
                        "%s answers, but has shown no runs", source->name);
    else
        examination_add(exam, FINDING_OK, NULL, "%s answers, and has shown %" PRId64 " run%s", source->name,
                        json_get_int(view, "runs", 0), plural(json_get_int(view, "runs", 0)));
    note_skipped(exam, source, json_object_get(view, "last_skipped"));
}

int doctor_check_sources(struct examination *exam, struct error *err)
{
    GArray *sources = sources_configured(exam->config, exam->name);
    struct db *db = store_read(exam->app->store);
    for (guint i = 0; i < sources->len; i++) {
        const struct source *source = &g_array_index(sources, struct source, i);
        json_t *view = source_view(db, source);
        check_source(exam, source, view);
        json_decref(view);
    }
    g_array_unref(sources);
    return store_end(exam->app->store, db, 0, err);
}
