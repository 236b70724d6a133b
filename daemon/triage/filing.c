#include "daemon/triage/filing.h"

#include "core/issue/body.h"
#include "daemon/common/app/clock.h"
#include "daemon/common/app/events.h"
#include "daemon/triage/candidates.h"
#include "daemon/triage/draft.h"
#include "daemon/triage/ledger.h"

enum { CLOCK_SKEW_S = SECONDS_PER_DAY, RESURVEY_S = 3600 };

#define PENDING_ROWS LEDGER_ROWS " AND i.state = 'pending'"

/* Changes whenever the candidates may have. Free with g_free(). */
static char *standing(struct db *db, const struct round *round)
{
    json_t *parts =
        db_row(db,
               "SELECT (SELECT max(id) FROM failures) AS failure, (SELECT max(id) FROM events) AS event,"
               " (SELECT max(id) FROM reports) AS report, ? AS settings, ? AS branches, ? AS hour",
               round->settings, round_branches(round), round->now / RESURVEY_S);
    char *digest = parts ? json_digest(parts) : NULL;
    json_decref(parts);
    return digest;
}

static void record_candidate(struct round *round, struct db *db, const json_t *candidate)
{
    const char *id = json_get_text(candidate, "cluster_id", NULL);
    if (!json_get_bool(candidate, "capped")) {
        /* After a split, the issue goes with the signature that it is mostly about. */
        db_exec(
            db,
            "INSERT INTO issues (cluster_id, tracker, origin, state) SELECT home_id, ?2, 'filed', 'pending'"
            " FROM signatures WHERE cluster_id = ?1 ORDER BY failures DESC, line LIMIT 1",
            id, round->address);
        return;
    }
    round_note(round, "capped", candidate, NULL);
    if (!db_int(db, "SELECT 1 FROM events WHERE cluster_id = ? AND kind = 'issue-capped'", id))
        events_append(db, round->project_id, id, "issue-capped",
                      json_pack("{s:O}", "daily_cap", json_object_get(round->settings, "daily_cap")));
}

static int record_intents(struct round *round, struct error *err)
{
    struct db *db = store_read(round->app->store);
    char *digest = standing(db, round);
    bool same = !round->by_hand &&
                db_int(db, "SELECT surveyed = ? FROM trackers WHERE project_id = ? AND tracker = ?", digest,
                       round->project_id, round->address);
    json_t *candidates = same ? NULL : candidates_find(db, round);
    int rc = store_end(round->app->store, db, 0, err);
    if (rc == 0 && !same) {
        db = store_write(round->app->store);
        JSON_EACH (candidate, candidates)
            record_candidate(round, db, candidate);
        db_exec(db, "UPDATE trackers SET surveyed = ? WHERE project_id = ? AND tracker = ?", digest,
                round->project_id, round->address);
        rc = store_end(round->app->store, db, 0, err);
    }
    json_decref(candidates);
    g_free(digest);
    return rc;
}

/* The issues on the tracker that bear a marker. */
struct survey {
    json_t *by_cluster; /* the oldest of each */
    int64_t back_to;    /* a time of creation */
    int64_t listed;
};

static int note_marker(void *data, const json_t *issue, struct error *err)
{
    struct survey *survey = data;
    survey->listed++;
    if (json_get_int(issue, "created_at", 0) < survey->back_to)
        return 1;
    char *cluster_id = body_marked_cluster(json_get_text(issue, "body", ""));
    const json_t *rival = cluster_id ? json_object_get(survey->by_cluster, cluster_id) : NULL;
    if (cluster_id && json_get_int(issue, "number", 0) < json_get_int(rival, "number", INT64_MAX))
        json_object_set_new(survey->by_cluster, cluster_id, json_deep_copy(issue));
    g_free(cluster_id);
    return 0;
}

/* Trackers have been known to answer with empty lists. */
static int confirm_emptiness(struct round *round, struct error *err)
{
    json_t *rows, *issue = NULL;
    if (round_rows(&rows, round, err, LEDGER_ROWS " AND i.number IS NOT NULL ORDER BY i.id DESC LIMIT 1",
                   round->project_id, round->address) < 0)
        return -1;
    int64_t number = json_get_int(json_array_get(rows, 0), "number", 0);
    int rc = 0;
    if (number && tracker_read(&issue, round->tracker, number, err) == 0)
        rc = error_set(err, ERR_TRANSIENT, "the tracker lists no issue, though it has some");
    else if (number && err->code != ERR_NOT_FOUND)
        rc = -1;
    json_decref(issue);
    json_decref(rows);
    return rc;
}

/* By age, for requests whose replies were lost; and by label, for issues that another database filed. */
static int take_survey(struct survey *survey, struct round *round, const json_t *pending, struct error *err)
{
    int64_t first_sent = INT64_MAX;
    bool any_new = false;
    JSON_EACH (row, pending) {
        first_sent = MIN(first_sent, json_get_int(row, "sent_at", INT64_MAX));
        any_new |= !json_get_bool(row, "sent_at") &&
                   (round->by_hand || json_get_int(row, "retry_at", 0) <= round->now);
    }
    struct tracker_filter labelled = {
        json_string_value(json_array_get(json_object_get(round->settings, "labels"), 0))};
    if (any_new && labelled.label && tracker_list(round->tracker, &labelled, note_marker, survey, err) < 0)
        return -1;
    if (first_sent == INT64_MAX)
        return 0;
    *survey = (struct survey){survey->by_cluster, first_sent - CLOCK_SKEW_S};
    if (tracker_list(round->tracker, &(struct tracker_filter){0}, note_marker, survey, err) < 0)
        return -1;
    return survey->listed ? 0 : confirm_emptiness(round, err);
}

/* Lends an issue that bears the marker of the row's cluster or of an alias, and is in no other row; or NULL. */
static const json_t *find_marked(struct db *db, const struct round *round, const json_t *row,
                                 const json_t *marked)
{
    json_t *aliases =
        db_column(db, "SELECT id FROM clusters WHERE current_id = ?", json_get_text(row, "cluster_id", ""));
    const json_t *found = NULL;
    JSON_EACH (alias, aliases) {
        const json_t *issue = json_object_get(marked, json_string_value(alias));
        json_t *taken = issue ? ledger_find(db, round, json_get_int(issue, "number", 0)) : NULL;
        found = found || taken ? found : issue;
        json_decref(taken);
    }
    json_decref(aliases);
    return found;
}

static int record_issue(struct round *round, const json_t *row, const json_t *issue, const json_t *draft,
                        struct error *err)
{
    int64_t id = json_get_int(row, "id", 0);
    struct db *db = store_write(round->app->store);
    db_exec(db, "UPDATE issues SET state = 'open', number = ?, url = ? WHERE id = ?",
            json_get_int(issue, "number", 0), json_get_text(issue, "url", ""), id);
    JSON_EACH (news, json_object_get(draft, "news"))
        ledger_tell(db, id, json_get_text(news, "key", ""), NULL, NULL);
    ledger_event(db, id, "issue-filed", json_pack("{s:O}", "title", json_object_get(draft, "title")));
    return store_end(round->app->store, db, 0, err);
}

static void note_draft(struct round *round, const char *action, const json_t *row, const json_t *issue,
                       const json_t *draft)
{
    json_t *detail = json_deep_copy(draft);
    json_object_del(detail, "section");
    json_object_del(detail, "news");
    json_object_set(detail, "number", json_object_get(issue, "number"));
    json_object_set(detail, "url", json_object_get(issue, "url"));
    round_note(round, action, row, detail);
}

static int create(json_t **issue, struct round *round, const json_t *row, const json_t *draft,
                  struct error *err)
{
    int64_t id = json_get_int(row, "id", 0);
    json_t *request = NULL;
    int rc = -1;
    if (tracker_prepare(&request, round->tracker, draft, err) < 0 ||
        round_exec(
            round, err,
            "UPDATE issues SET sent_at = unixepoch(), created_at = unixepoch(), written = ? WHERE id = ?",
            json_get_text(draft, "section", ""), id) < 0)
        goto done;
    rc = tracker_create(issue, round->tracker, request, err);
    if (rc < 0) {
        /* If this is lost, the request stays in doubt, which is safe. */
        struct error ignored;
        round_exec(round, &ignored, "UPDATE issues SET sent_at = iif(?, unixepoch(), NULL) WHERE id = ?",
                   tracker_in_doubt(round->tracker), id);
    }
done:
    json_decref(request);
    return rc;
}

static int file_one(struct round *round, const json_t *row, void *marked, struct error *err)
{
    const char *cluster_id = json_get_text(row, "cluster_id", "");
    int64_t id = json_get_int(row, "id", 0), sent_at = json_get_int(row, "sent_at", 0);
    struct db *db = store_read(round->app->store);
    const json_t *found = find_marked(db, round, row, marked);
    bool waits = !found && !ledger_may_send(round, sent_at);
    bool wanted = db_int(db,
                         "SELECT NOT muted AND ?2 = (SELECT id FROM cluster_issues WHERE cluster_id = ?1)"
                         " FROM clusters WHERE id = ?1",
                         cluster_id, id);
    json_t *draft = found || (wanted && !waits) ? draft_issue(db, round, cluster_id) : NULL, *created = NULL;
    int rc = store_end(round->app->store, db, 0, err);
    if (rc == 0 && waits)
        round_note(round, "waiting", row, NULL);
    else if (rc == 0 && !draft)
        rc = round_exec(round, err, "DELETE FROM issues WHERE id = ?", id);
    else if (rc == 0 && (found || (rc = create(&created, round, row, draft, err)) == 0)) {
        rc = record_issue(round, row, found ? found : created, draft, err);
        note_draft(round, found ? "found" : "file", row, found ? found : created, draft);
    }
    json_decref(created);
    json_decref(draft);
    return rc;
}

int filing_run(struct round *round, struct error *err)
{
    json_t *pending;
    if (record_intents(round, err) < 0 || round_rows(&pending, round, err, PENDING_ROWS " ORDER BY i.id",
                                                     round->project_id, round->address) < 0)
        return -1;
    struct survey survey = {json_object()};
    int rc = take_survey(&survey, round, pending, err);
    if (rc == 0)
        rc = ledger_each(round, json_incref(pending), file_one, survey.by_cluster, err);
    json_decref(survey.by_cluster);
    json_decref(pending);
    return rc;
}

void filing_preview(struct round *round, struct db *db)
{
    json_t *rows = db_rows(db, PENDING_ROWS " AND NOT today.muted AND " LEDGER_IS_KEPT, round->project_id,
                           round->address);
    json_t *candidates = candidates_find(db, round);
    json_array_extend(rows, candidates);
    JSON_EACH (row, rows) {
        if (json_get_bool(row, "capped") || json_get_bool(row, "sent_at")) {
            round_note(round, json_get_bool(row, "capped") ? "capped" : "waiting", row, NULL);
            continue;
        }
        json_t *draft = draft_issue(db, round, json_get_text(row, "cluster_id", ""));
        note_draft(round, "file", row, NULL, draft);
        json_decref(draft);
    }
    json_decref(candidates);
    json_decref(rows);
}
