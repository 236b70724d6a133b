/* What the steps of one round of triage, for one project, share. */
#pragma once

#include <git2.h>

#include "daemon/common/app/app.h"
#include "daemon/triage/tracker.h"

struct round {
    struct app *app;
    struct config *config;
    const atomic_bool *cancel;
    bool by_hand; /* a person asked, so nothing is put off that the tracker would take now */
    const char *name;
    int64_t project_id, now;
    const json_t *project; /* its configuration, or NULL */
    json_t *settings;      /* schema/triage.schema.json */
    char *address;         /* of the tracker; NULL if none is configured */
    json_t *posts;         /* what was done, or would be: {action, project, cluster, ...} */

    /* After round_connect(): */
    struct tracker *tracker;
    struct backoff backoff;
    int claim;
    git_repository *repo; /* read through round_repo() */
};

/* Needs round_close() even if it fails. */
int round_open(struct round *round, struct app *app, const char *project, const atomic_bool *cancel,
               struct error *err);
/* Takes the project's tracker for this process and thread alone. */
int round_connect(struct round *round, struct error *err);
/* Stores the tracker's back-off and, if rc is negative, the problem. Gives rc back. */
int round_disconnect(struct round *round, int rc, struct error *err);
void round_close(struct round *round);

/* The project's repository, fetched in this round. It belongs to the round. */
int round_repo(git_repository **out, struct round *round, struct error *err);
/* The project's branch globs, or NULL for any branch. */
const json_t *round_branches(const struct round *round);
/* Adds to posts. Takes detail, which may be NULL. issue is a row of the ledger, or has just cluster_id. */
void round_note(struct round *round, const char *action, const json_t *issue, json_t *detail);

/* One statement in a transaction of its own. *rows is set only on success. */
#define round_exec(round, err, ...) round_exec_bound(round, err, DB_BIND(__VA_ARGS__))
#define round_rows(rows, round, err, ...) round_rows_bound(rows, round, err, DB_BIND(__VA_ARGS__))
int round_exec_bound(struct round *round, struct error *err, const struct db_value *sql_and_args);
int round_rows_bound(json_t **rows, struct round *round, struct error *err,
                     const struct db_value *sql_and_args);
