#include "daemon/triage/sync.h"

#include <unistd.h>

#include "base/duration.h"
#include "base/log.h"
#include "daemon/common/app/clock.h"
#include "daemon/common/app/projects.h"
#include "daemon/common/git/repo.h"
#include "daemon/common/store/owner.h"

enum { CLAIM_PAUSE_US = 50000, CLAIM_TRIES_BY_HAND = 2400, RETRY_REFUSED_AFTER_S = 3600 };
/* A project's claim is this plus its id, which no hunt's id will reach. */
static const int64_t FIRST_CLAIM = INT64_C(1) << 48;

static const char *const action_names[] = {"file",    "found",   "waiting", "capped", "update",
                                           "comment", "reopen",  "close",   "link",   "import",
                                           "skip",    "refused", NULL};

static const struct field action_fields[] =
    FIELDS(struct action, ENUM(kind, action_names, .key = "action"), project, cluster, NULLABLE(number), url,
           OPTIONAL(title), OPTIONAL(body), OPTIONAL(problem), OPTIONAL(labels), OPTIONAL(assignees));

int sync_open(struct sync *sync, json_t *actions, struct app *app, const char *project,
              const atomic_bool *cancel, struct error *err)
{
    *sync = (struct sync){app,
                          app->store,
                          app_config(app),
                          cancel,
                          .name = project,
                          .now = time(NULL),
                          .actions = actions,
                          .claim = -1};
    sync->project = config_find_project(sync->config, project);
    sync->branches = sync->project ? sync->project->branches : NULL;
    sync->settings = config_triage(sync->config, project);
    if (sync->settings->tracker.kind != TRACKER_NONE)
        sync->address = tracker_address(&sync->settings->tracker);
    struct db *db = store_read(sync->store);
    sync->project_id = project_find(db, project);
    return store_end(sync->store, db, 0, err);
}

/* Our clock may be ahead of the tracker's, so following starts a day back. */
static int add_row(struct sync *sync, struct error *err)
{
    struct db *db = store_write(sync->store);
    sync->project_id = project_id(db, sync->name);
    db_exec(db, "INSERT OR IGNORE INTO trackers (project_id, tracker, followed_until) VALUES (?, ?, ?)",
            sync->project_id, sync->address, sync->now - SECONDS_PER_DAY);
    return store_end(sync->store, db, 0, err);
}

static int claim(struct sync *sync, struct error *err)
{
    for (int tries = sync->by_hand ? CLAIM_TRIES_BY_HAND : 1;; g_usleep(CLAIM_PAUSE_US)) {
        if (owner_claim(&sync->claim, sync->store, FIRST_CLAIM + sync->project_id, err) == 0)
            return 0;
        if (err->code != ERR_CONFLICT)
            return -1;
        if (--tries == 0 || (sync->cancel && *sync->cancel))
            return error_set(err, ERR_CONFLICT, "another round of triage is under way");
    }
}

/* Fails with ERR_TRANSIENT while the back-off lasts. */
static int read_row(struct sync *sync, struct error *err)
{
    struct db_result *row;
    const char *surveyed = NULL, *problem = NULL;
    int rc =
        sync_query(&row, sync, err,
                   "SELECT followed_until, imported, surveyed, not_before_ms, failures, problem FROM trackers"
                   " WHERE project_id = ? AND tracker = ?",
                   sync->project_id, sync->address);
    db_next(row, &sync->progress.followed_until, &sync->progress.imported, &surveyed,
            &sync->backoff.not_before_ms, &sync->backoff.failures, &problem);
    sync->progress.surveyed = g_strdup(surveyed);
    int64_t wait_ms = sync->backoff.not_before_ms - clock_now_ms();
    if (rc == 0 && wait_ms > 0) {
        char *wait = duration_format((double)wait_ms / 1000);
        rc = error_set(err, ERR_TRANSIENT, "leaving the tracker alone for %s more, after: %s", wait,
                       problem ? problem : "it asked for a pause");
        g_free(wait);
    }
    db_result_free(row);
    return rc;
}

static int read_shortfalls(struct sync *sync, struct error *err)
{
    struct db_result *row;
    const json_t *stored = NULL;
    int rc =
        sync_query(&row, sync, err, "SELECT shortfalls FROM trackers WHERE project_id = ? AND tracker = ?",
                   sync->project_id, sync->address);
    if (db_next(row, &stored))
        json_object_update(sync->tracker->shortfalls, (json_t *)stored);
    db_result_free(row);
    return rc;
}

int sync_connect(struct sync *sync, struct error *err)
{
    if (!sync->address)
        return error_set(err, ERR_INPUT, "the project '%s' has no triage.tracker in the configuration",
                         sync->name);
    if (add_row(sync, err) < 0 || claim(sync, err) < 0 || read_row(sync, err) < 0)
        return -1;
    sync->now = time(NULL);
    if (tracker_open(&sync->tracker, &sync->settings->tracker, sync->config->folder, &sync->backoff,
                     sync->cancel, err) < 0)
        return -1;
    return read_shortfalls(sync, err);
}

void sync_save(struct db *db, const struct sync *sync)
{
    db_exec(db,
            "UPDATE trackers SET followed_until = ?3, imported = ?4, surveyed = ?5 WHERE project_id = ?1"
            " AND tracker = ?2 AND (followed_until, imported, surveyed) IS NOT (?3, ?4, ?5)",
            sync->project_id, sync->address, sync->progress.followed_until, sync->progress.imported,
            sync->progress.surveyed);
}

void sync_reset_others(struct db *db, const struct sync *sync)
{
    db_exec(db,
            "UPDATE trackers SET imported = 0, surveyed = NULL WHERE project_id = ? AND tracker <> ?"
            " AND (imported OR surveyed IS NOT NULL)",
            sync->project_id, sync->address);
}

static int save_troubles(struct sync *sync, const char *problem, struct error *err)
{
    struct db *db = store_write(sync->store);
    db_exec(
        db,
        "UPDATE trackers SET not_before_ms = ?3, failures = ?4, problem = ?5, shortfalls = ?6 WHERE project_id = ?1"
        " AND tracker = ?2 AND (not_before_ms, failures, problem, shortfalls) IS NOT (?3, ?4, ?5, ?6)",
        sync->project_id, sync->address, sync->backoff.not_before_ms, sync->backoff.failures, problem,
        sync->tracker->shortfalls);
    return store_end(sync->store, db, 0, err);
}

int sync_close(struct sync *sync, int rc, struct error *err)
{
    struct error second;
    if (sync->tracker && save_troubles(sync, rc < 0 ? err->message : NULL, rc < 0 ? &second : err) < 0)
        rc = -1;
    tracker_close(sync->tracker);
    checkout_free(sync->checkout);
    repo_close(sync->repo);
    if (sync->claim >= 0)
        close(sync->claim);
    g_free(sync->progress.surveyed);
    g_free(sync->address);
    config_unref(sync->config);
    return rc;
}

int sync_repo(git_repository **out, struct sync *sync, struct error *err)
{
    int rc =
        sync->repo ? 0 : repo_fetch(&sync->repo, sync->config, sync->project->repository, sync->cancel, err);
    *out = sync->repo;
    return rc;
}

void sync_read_checkout(struct sync *sync)
{
    if (sync->tried_checkout || !sync->project || !sync->project->repository ||
        !(sync->settings->codeowners || sync->settings->rules->len))
        return;
    sync->tried_checkout = true;
    git_repository *repo = NULL, *stale = NULL;
    if (!sync->tracker || sync_repo(&repo, sync, &(struct error){0}) < 0)
        repo = stale = repo_open_clone(sync->config, sync->project->repository);
    sync->checkout = checkout_read(repo, sync->project);
    repo_close(stale);
}

int sync_query_bound(struct db_result **rows, struct sync *sync, struct error *err,
                     const struct db_value *sql_and_args)
{
    struct db *db = store_read(sync->store);
    *rows = db_query_bound(db, sql_and_args);
    return store_end(sync->store, db, 0, err);
}

void sync_report(struct sync *sync, const struct issue *issue, struct action action)
{
    action.project = sync->name;
    if (issue) {
        action.cluster = issue->cluster_id;
        action.number = issue->number;
        action.url = issue->url;
    }
    json_array_append_new(sync->actions, record_encode(&action, action_fields));
}

bool sync_is_due(const struct sync *sync, const struct issue *issue)
{
    return sync->by_hand || issue->retry_at <= sync->now;
}

bool sync_may_send(const struct sync *sync, int64_t sent_at)
{
    return !sent_at || (double)(sync->now - sent_at) > sync->tracker->lag_s;
}

static bool concerns_one_issue(const struct error *err)
{
    return err->code == ERR_INPUT || err->code == ERR_FORBIDDEN || err->code == ERR_NOT_FOUND ||
           err->code == ERR_TOO_LARGE;
}

int sync_try(struct sync *sync, const struct issue *issue, sync_task *task, void *context, struct error *err)
{
    if (sync->cancel && *sync->cancel)
        return error_set(err, ERR_TRANSIENT, "stopped");
    if (!sync_is_due(sync, issue))
        return 0;
    int rc = task(sync, issue, context, err);
    if (rc < 0 ? !concerns_one_issue(err) : !issue->problem)
        return rc;
    if (rc < 0)
        sync_report(sync, issue, (struct action){ACTION_REFUSED, .problem = err->message});
    if (rc < 0 && !sync->by_hand)
        log_line(LOG_WARNING, "triage: the issue of %s: %s", issue->cluster_id, err->message);
    struct db *db = store_write(sync->store);
    issue_set_problem(db, issue->id, rc < 0 ? err->message : NULL,
                      rc < 0 ? sync->now + RETRY_REFUSED_AFTER_S : 0);
    return store_end(sync->store, db, 0, err);
}

int sync_each_bound(struct sync *sync, sync_task *task, void *context, struct error *err,
                    const struct db_value *sql_and_args)
{
    struct db_result *rows;
    struct issue issue;
    int rc = sync_query_bound(&rows, sync, err, sql_and_args);
    while (rc == 0 && db_next(rows, ISSUE_MEMBERS(issue)))
        rc = sync_try(sync, &issue, task, context, err);
    db_result_free(rows);
    return rc;
}
