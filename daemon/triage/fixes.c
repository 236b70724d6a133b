/* An issue's fix is the commit that closed it. If a person closed it, the tip of the failing branch stands for the fix,
 * unless the failure was already seen at that tip. Whatever descends from the fix or its cherry-pick has it too. */
#include <inttypes.h>
#include <string.h>

#include "base/branches.h"
#include "daemon/common/git/picks.h"
#include "daemon/hunts/request.h"
#include "daemon/triage/steps.h"
#include "daemon/triage/text.h"
#include "daemon/views/hunt.h"

enum {
    LEAST_COMMIT_DIGITS = 7,
    KEY_BYTES = 64,
    /* How long a closing commit is waited for: the project's repository may be a mirror that lags. */
    MIRROR_LAG_S = 3600,
};

#define FAILED_COMMIT "lower(coalesce(r.commit_id, o.commit_id))"

/* A fixed issue, and what has happened since it was last judged. */
struct fix {
    struct issue issue;
    bool confirmed, disputed;   /* by its verifying hunt, and not told yet */
    struct db_result *failures; /* the latest at each commit, newest first; NULL until the fix is known */
};

struct later_failure {
    int64_t id;
    struct run_context context;
    bool is_rerun;
};

/* A name such as "main" would mean another commit today than it did in CI. */
static bool is_commit_id(const char *text)
{
    return text && strlen(text) >= LEAST_COMMIT_DIGITS && !text[strspn(text, "0123456789abcdef")];
}

/* The tip of the first of the project's branches on which it failed, or else of the first that exists; or NULL. */
static char *tip_to_judge(git_repository *repo, const struct sync *sync, const json_t *failed_on)
{
    json_t *globs = json_array();
    JSON_EACH (glob, sync->branches)
        JSON_EACH (branch, failed_on)
            if (branch_matches(json_string_value(glob), json_string_value(branch)))
                json_array_append(globs, branch);
    json_array_extend(globs, (json_t *)sync->branches);
    json_t *tips = repo_branch_tips(repo, globs);
    char *tip = g_strdup(json_string_value(json_array_get(tips, 0)));
    json_decref(tips);
    json_decref(globs);
    return tip;
}

/* *tip stays NULL while the failure was seen at the tip before the closing. Free it with g_free(). */
static int find_clean_tip(char **tip, git_repository *repo, struct sync *sync, const struct issue *row,
                          struct error *err)
{
    struct db *db = store_read(sync->store);
    json_t *failed_on =
        db_column(db,
                  "SELECT r.branch" SIGHTINGS " AND r.branch IS NOT NULL AND " SIGHTING_ON_BRANCH
                  " GROUP BY 1 ORDER BY max(f.created_at) DESC, max(f.id) DESC",
                  row->cluster_id, sync->branches);
    char *found = tip_to_judge(repo, sync, failed_on);
    bool seen = db_int(db,
                       "SELECT 1" SIGHTINGS " AND f.created_at <= ?2 AND length(" FAILED_COMMIT ") >= ?3"
                       " AND instr(?4, " FAILED_COMMIT ") = 1 LIMIT 1",
                       row->cluster_id, row->closed_at, LEAST_COMMIT_DIGITS, found);
    int rc = store_end(sync->store, db, 0, err);
    if (rc == 0 && !found)
        rc = error_set(err, ERR_INPUT, "the repository has none of the configured branches");
    if (rc == 0 && !seen)
        *tip = g_steal_pointer(&found);
    json_decref(failed_on);
    g_free(found);
    return rc;
}

/* *fix stays NULL if it is too early to say. Free it with g_free(). */
static int find_fix(char **fix, struct sync *sync, const struct issue *row, struct error *err)
{
    git_repository *repo;
    if (sync_repo(&repo, sync, err) < 0)
        return -1;
    struct error elsewhere;
    if (is_commit_id(row->closing_commit) &&
        (repo_resolve_on(fix, repo, row->closing_commit, sync->branches, &elsewhere) == 0 ||
         sync->now - row->closed_at < MIRROR_LAG_S))
        return 0;
    return find_clean_tip(fix, repo, sync, row, err);
}

static int start_verifying(struct sync *sync, const struct issue *row, struct error *err)
{
    char *fix = NULL;
    int rc = find_fix(&fix, sync, row, err);
    if (!fix)
        return rc;
    struct hunt_request request = {row->cluster_id, GOAL_VERIFY, ORIGIN_AUTOMATIC, .new = fix};
    int64_t hunt_id = 0;
    struct error why;
    struct db *db = store_write(sync->store);
    if (sync->project->hunts.automatic && hunt_request(&hunt_id, db, sync->config, &request, &why) < 0)
        issue_append_event(db, row->id, "not-hunted", json_pack("{s:s}", "note", why.message));
    issue_set_fix(db, row->id, fix, hunt_id);
    rc = store_end(sync->store, db, 0, err);
    waker_signal(&sync->app->hunts_changed, NULL);
    g_free(fix);
    return rc;
}

/* A tip that only stands for the fix says nothing when it is cherry-picked. */
static bool has_fix(git_repository *repo, const char *commit, const struct issue *row)
{
    char *id = NULL;
    struct error unknown;
    bool has = is_commit_id(commit) && repo_resolve(&id, repo, commit, &unknown) == 0 &&
               (g_strcmp0(row->fix_commit, row->closing_commit) == 0
                    ? picks_find(NULL, repo, id, row->fix_commit, NULL) == PICK_PRESENT
                    : repo_contains(repo, id, row->fix_commit));
    g_free(id);
    return has;
}

static void reopen(struct db *db, const struct issue *row, const struct later_failure *failure)
{
    char key[KEY_BYTES], *text = text_came_back(&failure->context, failure->is_rerun, row->fix_commit);
    g_snprintf(key, sizeof key, "came-back-%" PRId64, failure->id);
    issue_set_state(db, row->id, ISSUE_OPEN, 0);
    issue_append_event(
        db, row->id, "came-back",
        json_pack("{s:s,s:s}", "commit", failure->context.commit, "fix_commit", row->fix_commit));
    issue_append_event(db, row->id, "issue-reopened", json_pack("{s:s}", "by", "heisen"));
    news_add(db, row->id, key, text, NEWS_REOPEN);
    g_free(text);
}

/* Reopens the issue if one of the failures was on a commit that has the fix. */
static int judge_failures(bool *came_back, struct sync *sync, const struct fix *fix, struct error *err)
{
    git_repository *repo;
    if (sync_repo(&repo, sync, err) < 0)
        return -1;
    struct later_failure failure = {0};
    struct run_context *run = &failure.context;
    int64_t newest = 0;
    while (!*came_back && db_next(fix->failures, &failure.id, &run->commit, &run->job, &run->url,
                                  &run->platform, &run->stress, &failure.is_rerun)) {
        newest = MAX(newest, failure.id);
        *came_back = has_fix(repo, run->commit, &fix->issue);
    }
    struct db *db = store_write(sync->store);
    issue_set_judged(db, fix->issue.id, newest);
    if (*came_back)
        reopen(db, &fix->issue, &failure);
    return store_end(sync->store, db, 0, err);
}

static int record_verdict(struct sync *sync, const struct issue *row, bool verified, struct error *err)
{
    struct db *db = store_write(sync->store);
    json_t *view = hunt_view(db, row->verify_hunt_id, NULL);
    struct hunt_view hunt = hunt_view_decode(view);
    char key[KEY_BYTES], *text = verified ? text_verified(&hunt) : text_not_verified(&hunt);
    g_snprintf(key, sizeof key, "%s-%" PRId64, verified ? "verified" : "not-verified", row->verify_hunt_id);
    if (verified)
        issue_set_verified(db, row->id);
    issue_append_event(
        db, row->id, verified ? "fix-verified" : "fix-not-verified",
        json_pack("{s:s,s:I}", "commit", row->fix_commit, "hunt", (json_int_t)row->verify_hunt_id));
    news_add(db, row->id, key, text, NEWS_ONLY);
    g_free(text);
    json_decref(view);
    return store_end(sync->store, db, 0, err);
}

static void read_evidence(struct fix *fix, struct db *db, const struct sync *sync)
{
    const struct issue *row = &fix->issue;
    fix->failures = db_query(db,
                             "SELECT max(f.id), " FAILED_COMMIT
                             ", r.job, r.url, f.platform, f.stress, r.id IS NULL" SIGHTINGS
                             " AND f.id > ?3 AND h.spec ->> 'pull_request' IS NULL AND " SIGHTING_ON_BRANCH
                             " GROUP BY 2 ORDER BY 1 DESC",
                             row->cluster_id, sync->branches, row->judged_failure_id);
    fix->confirmed = !row->verified_at &&
                     db_int(db, "SELECT verdict = 'fixed' FROM hunts WHERE id = ?", row->verify_hunt_id);
    fix->disputed =
        db_int(db,
               "SELECT verdict IN ('not-fixed', 'untestable') AND NOT EXISTS (SELECT 1 FROM issue_news"
               " WHERE issue_id = ? AND key = 'not-verified-' || h.id) FROM hunts h WHERE id = ?",
               row->id, row->verify_hunt_id);
}

static int follow_fix(struct sync *sync, const struct fix *fix, struct error *err)
{
    if (!fix->failures)
        return start_verifying(sync, &fix->issue, err);
    bool came_back = false;
    if (db_result_size(fix->failures) && judge_failures(&came_back, sync, fix, err) < 0)
        return -1;
    return !came_back && (fix->confirmed || fix->disputed)
               ? record_verdict(sync, &fix->issue, fix->confirmed, err)
               : 0;
}

int fixes_follow(struct sync *sync, struct error *err)
{
    if (!sync->project->repository)
        return 0;
    /* Everything is read before the sync's one fetch, which therefore brings every commit that is named. */
    GArray *fixes = g_array_new(FALSE, FALSE, sizeof(struct fix));
    struct db *db = store_read(sync->store);
    struct db_result *rows =
        db_query(db, SELECT_ISSUES " AND i.state = 'fixed' AND NOT today.muted AND " ISSUE_IS_CURRENT,
                 sync->project_id, sync->address);
    for (struct issue row = {0}; db_next(rows, ISSUE_MEMBERS(row));) {
        struct fix fix = {row};
        if (row.fix_commit)
            read_evidence(&fix, db, sync);
        g_array_append_val(fixes, fix);
    }
    int rc = store_end(sync->store, db, 0, err);
    ARRAY_EACH (struct fix, fix, fixes) {
        if (rc == 0)
            rc = follow_fix(sync, fix, err);
        db_result_free(fix->failures);
    }
    g_array_unref(fixes);
    db_result_free(rows);
    return rc;
}
