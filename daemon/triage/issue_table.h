/* Writes the tables `issues`, what heisen knows of each issue, and `issue_news`, the comments that it means to post.
 *
 *   pending -> open                             the tracker answered, or lists an issue with the cluster's marker
 *   open <-> fixed | duplicate | not-planned    people closed or reopened it
 *   fixed -> open                               it failed on a commit that has the fix
 *   open <-> duplicate                          its cluster was merged with one that has an issue, or that was undone
 *   any -> gone                                 it was deleted
 *
 * Whatever is to be created on the tracker is recorded first, with the time that it was sent. It is sent again only
 * if the tracker refused it, or still does not list it once lists have had time to catch up. A cluster that has a
 * row, in any state, is never filed again. */
#pragma once

#include "daemon/common/store/db.h"
#include "daemon/triage/trackers/ops.h"

enum issue_origin { ISSUE_FILED, ISSUE_LINKED, ISSUE_KNOWN };
extern const char *const issue_state_names[];
extern const char *const issue_origin_names[];

/* A row of `issues`. A number that is not known yet is 0, and such a text is NULL. */
struct issue {
    int64_t id, project_id;
    const char *cluster_id; /* after any merges */
    enum issue_origin origin;
    enum issue_state state;
    int64_t number;
    const char *url;
    int64_t sent_at;           /* when the request to create it left, unless that was surely refused */
    const char *heard;         /* a digest of how the tracker last showed it; NULL if it must be read again */
    const char *written;       /* the part of the body that heisen last wrote */
    int64_t reviewed_event_id; /* the cluster's latest event when that was last brought up to date */
    const char *problem;       /* why the tracker last refused something about it */
    int64_t retry_at;
    int64_t kept_id;     /* the issue that replaced it */
    int64_t decision_id; /* the merge that closing it as a duplicate caused */
    int64_t closed_at;
    const char *closing_commit, *fix_commit;
    int64_t verify_hunt_id, verified_at;
    int64_t judged_failure_id; /* no failure up to this one speaks against the fix */
    struct db_result *storage; /* owns the text after issue_read() */
};

/* A query's columns, and the arguments of db_next() that read them into a struct issue. */
#define ISSUE_COLUMNS                                                                                         \
    "i.id, c.project_id, c.current_id AS cluster_id, i.origin, i.state, i.number, i.url, i.sent_at, i.heard," \
    " i.written, i.reviewed_event_id, i.problem, i.retry_at, i.kept_id, i.decision_id, i.closed_at,"          \
    " i.closing_commit, i.fix_commit, i.verify_hunt_id, i.verified_at, i.judged_failure_id"
#define ISSUE_MEMBERS(i)                                                                                   \
    &(i).id, &(i).project_id, &(i).cluster_id, DB_ENUM(&(i).origin, issue_origin_names),                   \
        DB_ENUM(&(i).state, issue_state_names), &(i).number, &(i).url, &(i).sent_at, &(i).heard,           \
        &(i).written, &(i).reviewed_event_id, &(i).problem, &(i).retry_at, &(i).kept_id, &(i).decision_id, \
        &(i).closed_at, &(i).closing_commit, &(i).fix_commit, &(i).verify_hunt_id, &(i).verified_at,       \
        &(i).judged_failure_id
/* The issues of the project ?1 on the tracker ?2; go on with " AND". `today` is the cluster after any merges. */
#define FROM_ISSUES                                         \
    " FROM issues i JOIN clusters c ON c.id = i.cluster_id" \
    " JOIN clusters today ON today.id = c.current_id WHERE c.project_id = ?1 AND i.tracker = ?2"
#define SELECT_ISSUES "SELECT " ISSUE_COLUMNS FROM_ISSUES
/* Of the issues that a merged cluster has, one is current. */
#define ISSUE_IS_CURRENT "i.id = (SELECT id FROM cluster_issues WHERE cluster_id = c.current_id)"
#define ISSUE_AWAITS_NO_ACTION \
    "NOT EXISTS (SELECT 1 FROM issue_news WHERE issue_id = i.id AND text IS NOT NULL AND action IS NOT NULL)"

/* False, with *out zeroed, if there is no such row. Free out->storage with db_result_free(). */
bool issue_read(struct issue *out, struct db *db, int64_t id);
/* The id of the row with this number, or 0. */
int64_t issue_find(struct db *db, int64_t project_id, const char *tracker, int64_t number);
/* Appends an event that names the issue. Takes detail. */
void issue_append_event(struct db *db, int64_t id, const char *kind, json_t *detail);

void issue_add_pending(struct db *db, const char *tracker, const char *cluster_id);
/* Records an existing issue. It counts as open until the tracker is next asked. Returns its id. */
int64_t issue_adopt(struct db *db, const char *tracker, const char *cluster_id, enum issue_origin origin,
                    int64_t number, const char *url);
void issue_delete(struct db *db, int64_t id);
/* These forget issues on other trackers than this one: a cluster's, or those of a project that were never sent. */
void issues_delete_elsewhere(struct db *db, const char *tracker, const char *cluster_id);
void issues_delete_unsent_elsewhere(struct db *db, const char *tracker, int64_t project_id);

/* Before the request that creates it, after that has failed, and after it has succeeded. */
void issue_set_sending(struct db *db, int64_t id, const char *section);
void issue_set_send_failed(struct db *db, int64_t id, bool in_doubt);
void issue_set_filed(struct db *db, int64_t id, int64_t number, const char *url);
/* Also forgets the fix, and makes a review due. */
void issue_set_state(struct db *db, int64_t id, enum issue_state state, int64_t closed_at);
void issue_set_heard(struct db *db, int64_t id, const char *digest, const char *url,
                     const char *closing_commit);
/* digests is [[number, digest, a digest of its comments or null]]. An issue that was last heard of with another digest must
 * be read again, and likewise its comments. */
void issues_mark_changed(struct db *db, const char *tracker, const json_t *digests);
/* NULL and 0 clear them. */
void issue_set_problem(struct db *db, int64_t id, const char *problem, int64_t retry_at);
void issue_set_kept(struct db *db, int64_t id, int64_t kept_id, int64_t decision_id);
/* section is NULL if it has not changed. */
void issue_set_reviewed(struct db *db, int64_t id, const char *section, int64_t now, int64_t failures,
                        int64_t event_id);
void issue_set_fix(struct db *db, int64_t id, const char *commit, int64_t verify_hunt_id);
/* routed may be NULL, for no change. */
void issue_set_routed(struct db *db, int64_t id, const json_t *routed);
void issue_set_comments_read(struct db *db, int64_t id, int64_t last_comment_id, bool all);
void issue_set_judged(struct db *db, int64_t id, int64_t failure_id);
void issue_set_verified(struct db *db, int64_t id);
void issue_set_scrubbed(struct db *db, int64_t id);

/* What to do to the issue before a comment is posted. */
enum news_action { NEWS_ONLY, NEWS_REOPEN, NEWS_CLOSE };
extern const char *const news_action_names[];

/* Queues a comment, unless the issue has had one with this key. With no text, the key only counts as told. */
void news_add(struct db *db, int64_t issue_id, const char *key, const char *text, enum news_action action);
/* Also has the issue read again. */
void news_set_acted(struct db *db, int64_t id);
/* Whether a request to post it may have reached the tracker by now. */
void news_set_sent(struct db *db, int64_t id, bool sent);
void news_set_posted(struct db *db, int64_t id);
