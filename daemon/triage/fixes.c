#include "daemon/triage/fixes.h"

#include <inttypes.h>
#include <string.h>

#include "base/branches.h"
#include "daemon/common/git/repo.h"
#include "daemon/hunts/request.h"
#include "daemon/triage/ledger.h"
#include "daemon/triage/sightings.h"
#include "daemon/triage/text.h"
#include "daemon/views/hunt.h"

enum {
    LEAST_COMMIT_DIGITS = 7,
    KEY_BYTES = 64,
    /* How long a closing commit is waited for: the project's repository may be a mirror that lags. */
    MIRROR_LAG_S = 3600,
};

#define FAILED_COMMIT "lower(coalesce(r.commit_id, o.commit_id))"

/* A name such as "main" would mean another commit today than it did in CI. */
static bool is_commit_id(const char *text)
{
    return strlen(text) >= LEAST_COMMIT_DIGITS && !text[strspn(text, "0123456789abcdef")];
}

/* The first of the project's branches on which it failed, or else the first that there is. NULL if none. */
static char *tip_to_judge(git_repository *repo, const struct round *round, const json_t *failed_on)
{
    json_t *globs = json_array();
    JSON_EACH (glob, round_branches(round))
        JSON_EACH (row, failed_on)
            if (branch_matches(json_string_value(glob), json_get_text(row, "branch", "")))
                json_array_append(globs, json_object_get(row, "branch"));
    json_array_extend(globs, (json_t *)round_branches(round));
    json_t *tips = repo_branch_tips(repo, globs);
    char *tip = g_strdup(json_string_value(json_array_get(tips, 0)));
    json_decref(tips);
    json_decref(globs);
    return tip;
}

static int64_t start_verifying(struct db *db, const struct round *round, const json_t *row, const char *fix)
{
    struct hunt_request request = {json_get_text(row, "cluster_id", ""), GOAL_VERIFY, ORIGIN_AUTOMATIC,
                                   .new = fix};
    int64_t hunt_id = 0;
    struct error why;
    if (json_get_bool(json_object_get(round->project, "hunts"), "automatic") &&
        hunt_request(&hunt_id, db, round->config, &request, &why) < 0)
        ledger_event(db, json_get_int(row, "id", 0), "not-hunted", json_pack("{s:s}", "note", why.message));
    return hunt_id;
}

/* *tip stays NULL while the failure was seen at the tip before the closing. Free it with g_free(). */
static int find_clean_tip(char **tip, git_repository *repo, struct round *round, const json_t *row,
                          struct error *err)
{
    const char *cluster_id = json_get_text(row, "cluster_id", "");
    json_t *failed_on, *seen = NULL;
    if (round_rows(&failed_on, round, err,
                   "SELECT r.branch" SIGHTINGS " AND r.branch IS NOT NULL AND " SIGHTING_ON_BRANCH
                   " GROUP BY 1 ORDER BY max(f.created_at) DESC, max(f.id) DESC",
                   cluster_id, round_branches(round)) < 0)
        return -1;
    char *found = tip_to_judge(repo, round, failed_on);
    json_decref(failed_on);
    if (!found)
        return error_set(err, ERR_INPUT, "the repository has none of the configured branches");
    int rc = round_rows(&seen, round, err,
                        "SELECT 1" SIGHTINGS " AND f.created_at <= ?2 AND length(" FAILED_COMMIT ") >= ?3"
                        " AND instr(?4, " FAILED_COMMIT ") = 1 LIMIT 1",
                        cluster_id, json_get_int(row, "closed_at", 0), LEAST_COMMIT_DIGITS, found);
    if (rc == 0 && !json_array_size(seen))
        *tip = g_steal_pointer(&found);
    json_decref(seen);
    g_free(found);
    return rc;
}

/* *fix stays NULL if it is too early to say. Free it with g_free(). */
static int find_fix(char **fix, struct round *round, const json_t *row, struct error *err)
{
    git_repository *repo;
    if (round_repo(&repo, round, err) < 0)
        return -1;
    const char *named = json_get_text(row, "closing_commit", "");
    struct error elsewhere;
    if (is_commit_id(named) && (repo_resolve_on(fix, repo, named, round_branches(round), &elsewhere) == 0 ||
                                round->now - json_get_int(row, "closed_at", 0) < MIRROR_LAG_S))
        return 0;
    return find_clean_tip(fix, repo, round, row, err);
}

static int pin_fix(struct round *round, const json_t *row, struct error *err)
{
    char *fix = NULL;
    int rc = find_fix(&fix, round, row, err);
    if (!fix)
        return rc;
    struct db *db = store_write(round->app->store);
    db_exec(
        db,
        "UPDATE issues SET fix_commit = ?, verify_hunt_id = nullif(?, 0), judged_failure_id = 0 WHERE id = ?",
        fix, start_verifying(db, round, row, fix), json_get_int(row, "id", 0));
    rc = store_end(round->app->store, db, 0, err);
    waker_signal(&round->app->hunts_changed, NULL);
    g_free(fix);
    return rc;
}

static bool has_fix(git_repository *repo, const char *commit, const char *fix_commit)
{
    char *id = NULL;
    struct error unknown;
    bool has = is_commit_id(commit) && repo_resolve(&id, repo, commit, &unknown) == 0 &&
               repo_contains(repo, id, fix_commit);
    g_free(id);
    return has;
}

static void reopen(struct db *db, const json_t *row, const json_t *failure)
{
    int64_t id = json_get_int(row, "id", 0);
    char key[KEY_BYTES];
    g_snprintf(key, sizeof key, "came-back-%" PRId64, json_get_int(failure, "id", 0));
    char *text = text_came_back(failure, json_get_text(row, "fix_commit", ""));
    ledger_set_state(db, id, "open", 0);
    ledger_event(db, id, "came-back",
                 json_pack("{s:O,s:O}", "commit", json_object_get(failure, "commit"), "fix_commit",
                           json_object_get(row, "fix_commit")));
    ledger_event(db, id, "issue-reopened", json_pack("{s:s}", "by", "heisen"));
    ledger_tell(db, id, key, text, "reopen");
    g_free(text);
}

/* failures has one for each commit that failed since the last judging, and was read before the fetch. */
static int judge(bool *came_back, struct round *round, const json_t *row, const json_t *failures,
                 struct error *err)
{
    git_repository *repo;
    if (round_repo(&repo, round, err) < 0)
        return -1;
    const json_t *against = NULL;
    int64_t newest = 0;
    JSON_EACH (failure, failures) {
        newest = MAX(newest, json_get_int(failure, "id", 0));
        if (!against &&
            has_fix(repo, json_get_text(failure, "commit", ""), json_get_text(row, "fix_commit", "")))
            against = failure;
    }
    struct db *db = store_write(round->app->store);
    db_exec(db, "UPDATE issues SET judged_failure_id = ? WHERE id = ?", newest, json_get_int(row, "id", 0));
    if (against)
        reopen(db, row, against);
    *came_back = against;
    return store_end(round->app->store, db, 0, err);
}

static int confirm(struct round *round, const json_t *row, struct error *err)
{
    int64_t id = json_get_int(row, "id", 0), hunt_id = json_get_int(row, "verify_hunt_id", 0);
    struct db *db = store_write(round->app->store);
    json_t *hunt = hunt_view(db, hunt_id, NULL);
    char key[KEY_BYTES];
    g_snprintf(key, sizeof key, "verified-%" PRId64, hunt_id);
    char *text = text_verified(hunt);
    db_exec(db, "UPDATE issues SET verified_at = unixepoch() WHERE id = ?", id);
    ledger_event(
        db, id, "fix-verified",
        json_pack("{s:O,s:I}", "commit", json_object_get(row, "fix_commit"), "hunt", (json_int_t)hunt_id));
    ledger_tell(db, id, key, text, NULL);
    g_free(text);
    json_decref(hunt);
    return store_end(round->app->store, db, 0, err);
}

static int dispute(struct round *round, const json_t *row, struct error *err)
{
    int64_t id = json_get_int(row, "id", 0), hunt_id = json_get_int(row, "verify_hunt_id", 0);
    struct db *db = store_write(round->app->store);
    json_t *hunt = hunt_view(db, hunt_id, NULL);
    char key[KEY_BYTES];
    g_snprintf(key, sizeof key, "not-verified-%" PRId64, hunt_id);
    char *text = text_not_verified(hunt);
    ledger_event(
        db, id, "fix-not-verified",
        json_pack("{s:O,s:I}", "commit", json_object_get(row, "fix_commit"), "hunt", (json_int_t)hunt_id));
    ledger_tell(db, id, key, text, NULL);
    g_free(text);
    json_decref(hunt);
    return store_end(round->app->store, db, 0, err);
}

/* Reads, for each fixed issue, what there is to judge. */
static void add_evidence(struct db *db, const struct round *round, json_t *row)
{
    json_object_set_new(
        row, "failures",
        db_rows(db,
                "SELECT max(f.id) AS id, " FAILED_COMMIT " AS \"commit\", r.job, r.url, f.platform,"
                " f.stress AS \"stress:json\", r.id IS NULL AS rerun" SIGHTINGS " AND f.id > ?3"
                " AND " SIGHTING_ON_BRANCH " GROUP BY 2 ORDER BY 1 DESC",
                json_get_text(row, "cluster_id", ""), round_branches(round),
                json_get_int(row, "judged_failure_id", 0)));
    json_object_set_new(row, "passed",
                        json_boolean(db_int(db, "SELECT verdict = 'fixed' FROM hunts WHERE id = ?",
                                            json_get_int(row, "verify_hunt_id", 0))));
    json_object_set_new(
        row, "to_dispute",
        json_boolean(
            db_int(db,
                   "SELECT verdict IN ('not-fixed', 'untestable') AND NOT EXISTS (SELECT 1 FROM issue_news"
                   " WHERE issue_id = ? AND key = 'not-verified-' || h.id) FROM hunts h WHERE id = ?",
                   json_get_int(row, "id", 0), json_get_int(row, "verify_hunt_id", 0))));
}

static int follow_fix(struct round *round, const json_t *row, struct error *err)
{
    if (!json_get_text(row, "fix_commit", NULL))
        return pin_fix(round, row, err);
    const json_t *failures = json_object_get(row, "failures");
    bool came_back = false;
    if (json_array_size(failures) && judge(&came_back, round, row, failures, err) < 0)
        return -1;
    if (!came_back && json_get_bool(row, "to_dispute"))
        return dispute(round, row, err);
    return !came_back && json_get_bool(row, "passed") && !json_get_bool(row, "verified_at")
               ? confirm(round, row, err)
               : 0;
}

int fixes_follow(struct round *round, struct error *err)
{
    if (!json_object_get(round->project, "repository"))
        return 0;
    /* All is read before the one fetch of the round, which therefore brings every commit that is named. */
    struct db *db = store_read(round->app->store);
    json_t *rows = db_rows(db, LEDGER_ROWS " AND i.state = 'fixed' AND NOT today.muted AND " LEDGER_IS_KEPT,
                           round->project_id, round->address);
    JSON_EACH (row, rows)
        if (json_get_text(row, "fix_commit", NULL))
            add_evidence(db, round, row);
    int rc = store_end(round->app->store, db, 0, err);
    JSON_EACH (row, rows)
        if (rc == 0)
            rc = follow_fix(round, row, err);
    json_decref(rows);
    return rc;
}
