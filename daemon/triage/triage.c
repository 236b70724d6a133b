#include "daemon/triage/triage.h"

#include "daemon/triage/steps.h"

/* What people did comes first, so that nothing is posted against it. */
static int take_steps(struct sync *sync, struct error *err)
{
    if (follow_changes(sync, err) < 0 || known_import_settle(sync, err) < 0 || scrub_issues(sync, err) < 0 ||
        merges_reconcile(sync, err) < 0)
        return -1;
    /* Trouble with git holds up nothing else. */
    struct error git;
    int rc = fixes_follow(sync, &git);
    if (news_send(sync, err) < 0 || filing_run(sync, err) < 0 || review_run(sync, err) < 0 ||
        news_send(sync, err) < 0)
        return -1;
    if (rc < 0)
        *err = git;
    return rc;
}

static int connect_by_hand(struct sync *sync, json_t *actions, struct app *app, const char *project,
                           struct error *err)
{
    if (sync_open(sync, actions, app, project, &app->stopping, err) < 0)
        return -1;
    sync->by_hand = true;
    return sync_connect(sync, err);
}

int triage_automatic(struct app *app, const char *project, const atomic_bool *cancel, struct error *err)
{
    struct sync sync;
    int rc = sync_open(&sync, NULL, app, project, cancel, err);
    if (rc == 0 && sync_connect(&sync, err) == 0)
        rc = take_steps(&sync, err);
    else if (rc == 0 && err->code != ERR_TRANSIENT && err->code != ERR_CONFLICT)
        rc = -1;
    return sync_close(&sync, rc, err);
}

int triage_by_hand(json_t *actions, struct app *app, const char *project, struct error *err)
{
    struct sync sync;
    int rc = connect_by_hand(&sync, actions, app, project, err) < 0 ? -1 : take_steps(&sync, err);
    return sync_close(&sync, rc, err);
}

int triage_preview(json_t *actions, struct app *app, const char *project, struct error *err)
{
    struct sync sync;
    int rc = sync_open(&sync, actions, app, project, NULL, err);
    if (rc == 0) {
        sync.by_hand = true;
        struct db *db = store_read(app->store);
        news_preview(&sync, db);
        filing_preview(&sync, db);
        review_preview(&sync, db);
        rc = store_end(app->store, db, 0, err);
    }
    return sync_close(&sync, rc, err);
}

int triage_import_known(json_t *actions, struct app *app, const char *project, struct error *err)
{
    struct sync sync;
    bool failed = connect_by_hand(&sync, actions, app, project, err) < 0 || known_import_all(&sync, err) < 0;
    return sync_close(&sync, failed ? -1 : known_import_settle(&sync, err), err);
}

int triage_link(json_t *actions, struct app *app, const char *project, const char *cluster_id,
                const char *issue, struct error *err)
{
    struct sync sync;
    bool failed = connect_by_hand(&sync, actions, app, project, err) < 0;
    return sync_close(&sync, failed ? -1 : merges_link(&sync, cluster_id, issue, err), err);
}
