/* The table `issues`: what heisen knows of each issue, and means to do.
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

#include "daemon/triage/round.h"

/* Rows, with today's cluster. ?1 is the project's id and ?2 the tracker's address; go on with " AND". */
#define LEDGER_ROWS                                                                                               \
    "SELECT i.id, c.current_id AS cluster_id, i.origin, i.state, i.number, i.url, i.sent_at, i.heard, i.written," \
    " i.reviewed_at, i.reviewed_failures, i.reviewed_event_id, i.problem, i.retry_at, i.kept_id, i.decision_id,"  \
    " i.closed_at, i.closing_commit, i.fix_commit, i.verify_hunt_id, i.verified_at, i.judged_failure_id"          \
    " FROM issues i JOIN clusters c ON c.id = i.cluster_id"                                                       \
    " JOIN clusters today ON today.id = c.current_id WHERE c.project_id = ?1 AND i.tracker = ?2"
/* Conditions on those. */
#define LEDGER_IS_KEPT "i.id = (SELECT id FROM cluster_issues WHERE cluster_id = c.current_id)"
#define LEDGER_HAS_NO_ACTION \
    "NOT EXISTS (SELECT 1 FROM issue_news WHERE issue_id = i.id AND text IS NOT NULL AND action IS NOT NULL)"

/* The row of an issue by its number, or NULL. */
json_t *ledger_find(struct db *db, const struct round *round, int64_t number);
/* Records an existing issue as open, until the tracker is next asked. origin is "linked" or "known". */
int64_t ledger_adopt(struct db *db, const struct round *round, const char *cluster_id, const char *origin,
                     const json_t *issue);
/* Appends an event that names the row's issue. Takes detail, which may be NULL. */
void ledger_event(struct db *db, int64_t id, const char *kind, json_t *detail);
/* Records a comment, unless the issue has had one with this key. With no text, the key only counts as told. action
 * is "reopen", "close" or NULL. */
void ledger_tell(struct db *db, int64_t id, const char *key, const char *text, const char *action);
/* Sets the state, and forgets all that went with the last one. */
void ledger_set_state(struct db *db, int64_t id, const char *state, int64_t closed_at);

/* Whether something that the tracker does not list may be sent, given when it last was (0 for never). */
bool ledger_may_send(const struct round *round, int64_t sent_at);

typedef int ledger_step(struct round *round, const json_t *row, void *context, struct error *err);
/* Takes rows. What the tracker refuses for one issue is kept as its problem, tried again an hour later, and holds
 * up no other. */
int ledger_each(struct round *round, json_t *rows, ledger_step *step, void *context, struct error *err);
