#include "daemon/triage/round.h"

#include <string.h>
#include <unistd.h>

#include "base/duration.h"
#include "core/document/document.h"
#include "daemon/common/app/clock.h"
#include "daemon/common/app/projects.h"
#include "daemon/common/git/repo.h"
#include "daemon/common/store/owner.h"

enum { CLAIM_PAUSE_US = 50000, CLAIM_TRIES_BY_HAND = 2400 };
/* Plus a project's id: a claim that no hunt's id will reach. */
static const int64_t FIRST_CLAIM = INT64_C(1) << 48;

int round_open(struct round *round, struct app *app, const char *project, const atomic_bool *cancel,
               struct error *err)
{
    *round = (struct round){.app = app,
                            .config = app_config(app),
                            .cancel = cancel,
                            .name = project,
                            .now = time(NULL),
                            .posts = json_array(),
                            .claim = -1};
    round->project = config_project(round->config, project);
    round->settings = json_incref(json_object_get(round->project, "triage"));
    if (!round->settings && document_load(&round->settings, "", "", 0, "triage.schema.json", err) < 0)
        return -1;
    const json_t *tracker = json_object_get(round->settings, "tracker");
    round->address = tracker ? tracker_address(tracker) : NULL;
    struct db *db = store_read(app->store);
    round->project_id = db_int(db, "SELECT id FROM projects WHERE name = ?", project);
    return store_end(app->store, db, 0, err);
}

static int claim(struct round *round, struct error *err)
{
    for (int tries = round->by_hand ? CLAIM_TRIES_BY_HAND : 1;; g_usleep(CLAIM_PAUSE_US)) {
        if (owner_claim(&round->claim, round->app->store, FIRST_CLAIM + round->project_id, err) == 0)
            return 0;
        if (err->code != ERR_CONFLICT)
            return -1;
        if (--tries == 0 || (round->cancel && *round->cancel))
            return error_set(err, ERR_CONFLICT, "another round of triage is under way");
    }
}

/* Our clock may be ahead of the tracker's, so following starts a day back. */
static int enrol(struct round *round, struct error *err)
{
    struct db *db = store_write(round->app->store);
    round->project_id = project_id(db, round->name);
    db_exec(db, "INSERT OR IGNORE INTO trackers (project_id, tracker, followed_until) VALUES (?, ?, ?)",
            round->project_id, round->address, round->now - SECONDS_PER_DAY);
    return store_end(round->app->store, db, 0, err);
}

static int load_backoff(struct round *round, struct error *err)
{
    json_t *rows;
    if (round_rows(&rows, round, err, "SELECT * FROM trackers WHERE project_id = ? AND tracker = ?",
                   round->project_id, round->address) < 0)
        return -1;
    const json_t *row = json_array_get(rows, 0);
    round->backoff =
        (struct backoff){json_get_int(row, "not_before_ms", 0), json_get_int(row, "failures", 0)};
    int64_t wait_ms = round->backoff.not_before_ms - clock_now_ms();
    char *wait = duration_format((double)MAX(wait_ms, 0) / 1000);
    int rc = wait_ms > 0 ? error_set(err, ERR_TRANSIENT, "leaving the tracker alone for %s more, after: %s",
                                     wait, json_get_text(row, "problem", "it asked for a pause"))
                         : 0;
    g_free(wait);
    json_decref(rows);
    return rc;
}

int round_connect(struct round *round, struct error *err)
{
    if (!round->address)
        return error_set(err, ERR_INPUT, "the project '%s' has no triage.tracker in the configuration",
                         round->name);
    if (enrol(round, err) < 0 || claim(round, err) < 0 || load_backoff(round, err) < 0)
        return -1;
    round->now = time(NULL);
    return tracker_open(&round->tracker, json_object_get(round->settings, "tracker"), round->config->folder,
                        &round->backoff, round->cancel, err);
}

int round_disconnect(struct round *round, int rc, struct error *err)
{
    struct error own;
    if (round_exec(round, rc < 0 ? &own : err,
                   "UPDATE trackers SET not_before_ms = ?3, failures = ?4, problem = ?5 WHERE project_id = ?1"
                   " AND tracker = ?2 AND (not_before_ms, failures, problem) IS NOT (?3, ?4, ?5)",
                   round->project_id, round->address, round->backoff.not_before_ms, round->backoff.failures,
                   rc < 0 ? err->message : (const char *)NULL) < 0)
        return -1;
    return rc;
}

void round_close(struct round *round)
{
    tracker_close(round->tracker);
    repo_close(round->repo);
    if (round->claim >= 0)
        close(round->claim);
    json_decref(round->posts);
    json_decref(round->settings);
    g_free(round->address);
    config_unref(round->config);
}

int round_repo(git_repository **out, struct round *round, struct error *err)
{
    const char *repository = json_get_text(round->project, "repository", "");
    int rc = round->repo ? 0 : repo_fetch(&round->repo, round->config, repository, round->cancel, err);
    *out = round->repo;
    return rc;
}

const json_t *round_branches(const struct round *round)
{
    return json_object_get(round->project, "branches");
}

void round_note(struct round *round, const char *action, const json_t *issue, json_t *detail)
{
    json_t *post = json_pack("{s:s,s:s,s:O?,s:O?,s:O?}", "action", action, "project", round->name, "cluster",
                             json_object_get(issue, "cluster_id"), "number", json_object_get(issue, "number"),
                             "url", json_object_get(issue, "url"));
    json_object_update_new(post, detail);
    json_array_append_new(round->posts, post);
}

int round_exec_bound(struct round *round, struct error *err, const struct db_value *sql_and_args)
{
    struct db *db = store_write(round->app->store);
    db_exec_bound(db, sql_and_args);
    return store_end(round->app->store, db, 0, err);
}

int round_rows_bound(json_t **rows, struct round *round, struct error *err,
                     const struct db_value *sql_and_args)
{
    struct db *db = store_read(round->app->store);
    json_t *found = db_rows_bound(db, sql_and_args);
    int rc = store_end(round->app->store, db, 0, err);
    if (rc == 0)
        *rows = json_incref(found);
    json_decref(found);
    return rc;
}
