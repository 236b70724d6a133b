/* A sync is one round of triage for one project. This is what its steps share, and the only writer of `trackers`. */
#pragma once

#include <git2.h>

#include "daemon/common/app/app.h"
#include "daemon/triage/checkout.h"
#include "daemon/triage/issue_table.h"
#include "daemon/triage/tracker.h"

/* The project's row of `trackers`. Steps change it in memory, and sync_save() stores it. */
struct sync_progress {
    int64_t followed_until; /* the tracker's own time of the latest change that was read */
    bool imported;          /* its Known Issues were imported, and so are kept up to date */
    char *surveyed;         /* a digest of how things stood when candidates were last looked for */
};

struct sync {
    struct app *app;
    struct store *store;
    struct config *config;
    const atomic_bool *cancel;
    bool by_hand; /* a person asked, so nothing is put off that the tracker would take now */
    const char *name;
    int64_t project_id, now;
    const struct project *project; /* NULL if it is not configured */
    const json_t *branches;        /* globs, or NULL for any branch */
    const struct triage_config *settings;
    char *address;   /* of the tracker; NULL if none is configured */
    json_t *actions; /* from sync_report(), for the API's reply; may be NULL */

    /* Set by sync_connect(). */
    struct tracker *tracker;
    struct sync_progress progress;
    struct backoff backoff;
    int claim;
    git_repository *repo; /* read through sync_repo() */

    /* Set by sync_read_checkout(). */
    struct checkout *checkout; /* or NULL */
    bool tried_checkout;
};

/* Needs sync_close() even if it fails. */
int sync_open(struct sync *sync, json_t *actions, struct app *app, const char *project,
              const atomic_bool *cancel, struct error *err);
/* Takes the project's tracker for this process and thread alone. */
int sync_connect(struct sync *sync, struct error *err);
/* Stores the tracker's back-off and, if rc is negative, the problem. Gives rc back, unless that fails. */
int sync_close(struct sync *sync, int rc, struct error *err);
void sync_save(struct db *db, const struct sync *sync);
/* Makes the project's earlier trackers start afresh, should the settings go back to one of them. */
void sync_reset_others(struct db *db, const struct sync *sync);

/* The project's repository, fetched once in this sync. It belongs to the sync. */
int sync_repo(git_repository **out, struct sync *sync, struct error *err);
/* Reads the checkout, once, if routing needs one. A sync that is not connected, or cannot fetch, goes by the last fetch.
 * Call it outside a write. */
void sync_read_checkout(struct sync *sync);
/* A query in a transaction of its own. Free *rows even if it fails. */
#define sync_query(rows, sync, err, ...) sync_query_bound(rows, sync, err, DB_BIND(__VA_ARGS__))
int sync_query_bound(struct db_result **rows, struct sync *sync, struct error *err,
                     const struct db_value *sql_and_args);

/* Something that the sync did, or in a preview would do. */
struct action {
    enum {
        ACTION_FILE,
        ACTION_FOUND,
        ACTION_WAITING,
        ACTION_CAPPED,
        ACTION_UPDATE,
        ACTION_COMMENT,
        ACTION_REOPEN,
        ACTION_CLOSE,
        ACTION_LINK,
        ACTION_IMPORT,
        ACTION_SKIP,
        ACTION_REFUSED
    } kind;
    const char *project, *cluster;
    int64_t number;
    const char *url, *title, *body, *problem;
    const json_t *labels, *assignees;
};

/* Fills in the project and, if issue is not NULL, its cluster, number and URL. */
void sync_report(struct sync *sync, const struct issue *issue, struct action action);

/* False for an hour after the tracker refused something about the issue. */
bool sync_is_due(const struct sync *sync, const struct issue *issue);
/* Whether something that the tracker does not list may be sent, given when it last was (0 for never). */
bool sync_may_send(const struct sync *sync, int64_t sent_at);

typedef int sync_task(struct sync *sync, const struct issue *issue, void *context, struct error *err);
/* Runs task if the issue is due. A refusal is stored as the issue's problem, so that it holds up no other issue. */
int sync_try(struct sync *sync, const struct issue *issue, sync_task *task, void *context, struct error *err);
/* The same for each row of a query that begins with SELECT_ISSUES. */
#define sync_each(sync, task, context, err, ...) \
    sync_each_bound(sync, task, context, err, DB_BIND(__VA_ARGS__))
int sync_each_bound(struct sync *sync, sync_task *task, void *context, struct error *err,
                    const struct db_value *sql_and_args);

/* Pieces of SQL about the failures of the cluster ?1. ?2 is the project's branch globs, or NULL for any.
 * SIGHTINGS leaves out those of local hunts, which are a user's own. Go on with " AND". */
#define SIGHTINGS                                                                                    \
    " FROM signatures s JOIN failures f ON f.signature_id = s.id"                                    \
    " LEFT JOIN reports r ON r.id = f.report_id LEFT JOIN observations o ON o.id = f.observation_id" \
    " LEFT JOIN hunts h ON h.id = o.hunt_id WHERE s.cluster_id = ?1 AND h.origin IS NOT 'local'"

#define SIGHTING_ON_BRANCH                                                    \
    "(r.id IS NULL OR NOT r.pull_request AND (r.branch IS NULL OR ?2 IS NULL" \
    " OR EXISTS (SELECT 1 FROM json_each(?2) WHERE branch_matches(value, r.branch))))"

/* Found by CI or a nightly run, and not by hunting for it. */
#define SIGHTING_UNSOUGHT "(r.id IS NOT NULL OR h.origin = 'nightly')"
