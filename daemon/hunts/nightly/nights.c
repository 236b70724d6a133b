#include "daemon/hunts/nightly/nights.h"

#include "daemon/common/app/clock.h"
#include "daemon/common/app/events.h"
#include "daemon/common/app/projects.h"
#include "daemon/common/git/repo.h"
#include "daemon/hunts/hunts.h"
#include "daemon/hunts/nightly/cells.h"

int night_create(int64_t *id, struct db *db, const struct config *config, const char *project,
                 const char *revision, double budget_seconds, struct error *err)
{
    const json_t *settings = json_object_get(config_project(config, project), "nightly");
    if (!settings)
        return error_set(err, ERR_INPUT, "the configuration has no 'nightly' for the project '%s'", project);
    int64_t owner = project_id(db, project);
    if (db_int(db, "SELECT 1 FROM nights WHERE project_id = ? AND state = 'running'", owner))
        return error_set(err, ERR_CONFLICT, "a night of the project '%s' is still running", project);
    double seconds = budget_seconds > 0 ? budget_seconds : json_get_real(settings, "budget", 0);
    *id = db_insert(db, "INSERT INTO nights (project_id, revision, deadline_ms) VALUES (?, ?, ?)", owner,
                    revision, clock_now_ms() + (int64_t)(seconds * 1000));
    return cells_create(db, config, config_project(config, project), *id, err);
}

static void end_night(struct db *db, const json_t *night, const char *state, const char *note)
{
    int64_t id = json_get_int(night, "id", 0);
    json_t *running = db_rows(db, "SELECT h.id, h.note" FROM_RUNNING_CELLS, id);
    JSON_EACH (hunt, running)
        hunt_end(db, json_get_int(hunt, "id", 0), HUNT_CANCELLED, json_get_text(hunt, "note", note));
    json_decref(running);
    db_exec(db, "UPDATE nights SET state = ?, note = ?, ended_at = unixepoch() WHERE id = ?", state, note,
            id);
    events_append(db, json_get_int(night, "project_id", 0), NULL, "night-ended",
                  json_pack("{s:I,s:s,s:s?}", "night", (json_int_t)id, "state", state, "note", note));
}

/* Cells that no worker serves are not worth waiting for, once there is nothing else to do. */
static bool has_work(struct db *db, int64_t night_id)
{
    enum { WORKER_PATIENCE_S = 600 };
    return db_int(db, "SELECT 1" FROM_RUNNING_CELLS " AND (h.note IS NULL OR h.served_ms > ?)", night_id,
                  clock_now_ms() - (int64_t)WORKER_PATIENCE_S * 1000);
}

static int pin_commit(json_t *night, const struct config *config, const json_t *project,
                      const atomic_bool *stopping, struct error *err)
{
    git_repository *repo;
    char *id;
    if (!json_object_get(project, "nightly"))
        return error_set(err, ERR_INPUT, "the project's 'nightly' has gone from the configuration");
    if (json_get_text(night, "commit_id", NULL))
        return 0;
    if (repo_fetch(&repo, config, json_get_text(project, "repository", ""), stopping, err) < 0)
        return -1;
    int rc = repo_resolve_on(&id, repo, json_get_text(night, "revision", NULL),
                             json_object_get(project, "branches"), err);
    repo_close(repo);
    if (rc == 0) {
        json_object_set_new(night, "commit_id", json_string(id));
        g_free(id);
    }
    return rc;
}

/* A repository that an earlier night could fetch is probably down only for a while. Each pause is as long as the
 * night is old, up to a limit. False if the night should fail. */
static bool retry_later(struct db *db, const json_t *night, const struct error *why)
{
    enum { LONGEST_PAUSE_S = 600 };
    return why->code == ERR_TRANSIENT && json_get_real(night, "seconds_left", 0) > 0 &&
           db_exec(
               db,
               "UPDATE nights SET note = ?2,"
               " retry_ms = min(deadline_ms, ?3 + 1000 * min(unixepoch() - created_at + 1, ?4)) WHERE id = ?1"
               " AND ?5 IN (SELECT project_id FROM nights WHERE commit_id IS NOT NULL)",
               json_get_int(night, "id", 0), why->message, clock_now_ms(), LONGEST_PAUSE_S,
               json_get_int(night, "project_id", 0));
}

static int advance(struct app *app, const struct config *config, json_t *night, const atomic_bool *stopping,
                   struct error *err)
{
    const json_t *project = config_project(config, json_get_text(night, "project", ""));
    int64_t id = json_get_int(night, "id", 0);
    struct error why;
    bool pinned = pin_commit(night, config, project, stopping, &why) == 0;
    if (*stopping)
        return 0;

    struct db *db = store_write(app->store);
    db_exec(db, "UPDATE nights SET commit_id = ?, note = NULL WHERE id = ? AND commit_id IS NULL",
            json_get_text(night, "commit_id", NULL), id);
    if (!pinned) {
        if (!retry_later(db, night, &why))
            end_night(db, night, "failed", why.message);
    } else if (json_get_real(night, "seconds_left", 0) <= 0) {
        end_night(db, night, "finished", "the night's time ran out");
    } else {
        cells_start(db, config, project, night);
        if (!has_work(db, id))
            end_night(db, night, "finished", NULL);
    }
    int rc = store_end(app->store, db, 0, err);
    waker_signal(&app->hunts_changed, NULL);
    return rc;
}

int nights_advance(void *data, const atomic_bool *stopping, struct error *err)
{
    struct app *app = data;
    struct db *db = store_read(app->store);
    json_t *nights = db_rows(
        db,
        "SELECT n.id, n.project_id, p.name AS project, n.revision, n.commit_id,"
        " (n.deadline_ms - ?) / 1000.0 AS seconds_left"
        " FROM nights n JOIN projects p ON p.id = n.project_id WHERE n.state = 'running' AND n.retry_ms <= ?1",
        clock_now_ms());
    int rc = store_end(app->store, db, 0, err);
    struct config *config = app_config(app);
    JSON_EACH (night, nights)
        if (rc == 0)
            rc = advance(app, config, night, stopping, err);
    config_unref(config);
    json_decref(nights);
    return rc;
}

static json_t *cells_view(struct db *db, int64_t night_id)
{
    return db_rows(
        db,
        "SELECT c.test, c.platform, c.scenario, c.hunt_id AS hunt, CASE"
        "  WHEN h.verdict = 'untestable' THEN 'untestable'"
        "  WHEN h.state = 'finished' OR h.state = 'running' AND h.note IS NULL THEN h.state"
        "  WHEN n.state = 'running' AND c.note IS NULL AND h.state IS NOT 'failed' THEN 'waiting'"
        "  WHEN h.runs > 0 THEN 'cut-short' ELSE 'not-attempted' END AS state,"
        " coalesce(c.note, h.note) AS note, coalesce(h.runs, 0) AS runs,"
        " (SELECT coalesce(sum(runs - passes), 0) FROM observations WHERE hunt_id = h.id AND status = 'ran')"
        "  AS failures,"
        " (SELECT json_group_array(DISTINCT s.cluster_id) FROM observations o"
        "  JOIN failures f ON f.observation_id = o.id JOIN signatures s ON s.id = f.signature_id"
        "  WHERE o.hunt_id = h.id) AS \"clusters:json\""
        " FROM nights n JOIN night_cells c ON c.night_id = n.id LEFT JOIN hunts h ON h.id = c.hunt_id"
        " WHERE n.id = ? ORDER BY c.id",
        night_id);
}

json_t *nights_view(struct db *db, const char *project, int64_t id, int64_t limit)
{
    json_t *nights =
        db_rows(db,
                "SELECT n.id, p.name AS project, n.commit_id AS \"commit\", n.state, n.note, n.created_at,"
                " n.ended_at FROM nights n JOIN projects p ON p.id = n.project_id"
                " WHERE (?1 IS NULL OR p.name = ?1) AND (?2 = 0 OR n.id = ?2) ORDER BY n.id DESC LIMIT ?3",
                project, id, limit);
    JSON_EACH (night, nights)
        json_object_set_new(night, "cells", cells_view(db, json_get_int(night, "id", 0)));
    return nights;
}
