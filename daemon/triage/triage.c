#include "daemon/triage/triage.h"

#include "daemon/triage/filing.h"
#include "daemon/triage/fixes.h"
#include "daemon/triage/follow.h"
#include "daemon/triage/known_import.h"
#include "daemon/triage/link.h"
#include "daemon/triage/merges.h"
#include "daemon/triage/news.h"
#include "daemon/triage/review.h"
#include "daemon/triage/scrub.h"

/* What people did comes first, so that nothing is posted against it. */
static int take_steps(struct round *round, struct error *err)
{
    if (follow_changes(round, err) < 0 || known_settle(round, err) < 0 || scrub_issues(round, err) < 0 ||
        merges_reconcile(round, err) < 0)
        return -1;
    /* Trouble with git holds up nothing else. */
    struct error git;
    int rc = fixes_follow(round, &git);
    if (news_send(round, err) < 0 || filing_run(round, err) < 0 || review_run(round, err) < 0 ||
        news_send(round, err) < 0)
        return -1;
    if (rc < 0)
        *err = git;
    return rc;
}

static int connect_by_hand(struct round *round, struct app *app, const char *project, struct error *err)
{
    if (round_open(round, app, project, &app->stopping, err) < 0)
        return -1;
    round->by_hand = true;
    return round_connect(round, err);
}

/* posts may be NULL. */
static int finish(json_t *posts, struct round *round, int rc, struct error *err)
{
    if (round->tracker)
        rc = round_disconnect(round, rc, err);
    json_array_extend(posts, round->posts);
    round_close(round);
    return rc;
}

int triage_automatic(struct app *app, const char *project, const atomic_bool *cancel, struct error *err)
{
    struct round round;
    int rc = round_open(&round, app, project, cancel, err);
    if (rc == 0 && round_connect(&round, err) == 0)
        rc = take_steps(&round, err);
    else if (rc == 0 && err->code != ERR_TRANSIENT && err->code != ERR_CONFLICT)
        rc = -1;
    return finish(NULL, &round, rc, err);
}

int triage_by_hand(json_t *posts, struct app *app, const char *project, struct error *err)
{
    struct round round;
    int rc = connect_by_hand(&round, app, project, err) < 0 ? -1 : take_steps(&round, err);
    return finish(posts, &round, rc, err);
}

int triage_preview(json_t *posts, struct app *app, const char *project, struct error *err)
{
    struct round round;
    int rc = round_open(&round, app, project, NULL, err);
    if (rc == 0) {
        round.by_hand = true;
        struct db *db = store_read(app->store);
        news_preview(&round, db);
        filing_preview(&round, db);
        review_preview(&round, db);
        rc = store_end(app->store, db, 0, err);
    }
    return finish(posts, &round, rc, err);
}

int triage_import_known(json_t *posts, struct app *app, const char *project, struct error *err)
{
    struct round round;
    int rc = connect_by_hand(&round, app, project, err) < 0 || known_import_all(&round, err) < 0
                 ? -1
                 : known_settle(&round, err);
    return finish(posts, &round, rc, err);
}

int triage_link(json_t *posts, struct app *app, const char *project, const char *cluster_id,
                const char *issue, struct error *err)
{
    struct round round;
    int rc = connect_by_hand(&round, app, project, err) < 0 ? -1 : link_issue(&round, cluster_id, issue, err);
    return finish(posts, &round, rc, err);
}
