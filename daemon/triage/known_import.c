#include "daemon/triage/known_import.h"

#include <string.h>

#include "core/issue/body.h"
#include "core/issue/known.h"
#include "daemon/intake/known/known_set.h"
#include "daemon/triage/ledger.h"
#include "daemon/triage/merges.h"

enum { SIGNATURES_PER_READ = 200, EXCERPTS_PER_SIGNATURE = 3 };

static const char *known_label(const struct round *round)
{
    return json_get_text(json_object_get(round->settings, "known_issues"), "label", "");
}

/* rule is NULL to drop it. */
static int store_rule(struct round *round, const json_t *issue, const json_t *rule, struct error *err)
{
    int64_t number = json_get_int(issue, "number", 0);
    struct db *db = store_write(round->app->store);
    db_exec(db,
            "DELETE FROM known_issues WHERE project_id = ? AND number = ? AND (tracker, rule) IS NOT (?, ?)",
            round->project_id, number, round->address, rule);
    if (rule)
        db_exec(
            db,
            "INSERT INTO known_issues (project_id, number, url, rule, tracker) SELECT ?1, ?2, ?3, ?4, ?5 WHERE NOT EXISTS"
            " (SELECT 1 FROM known_issues WHERE project_id = ?1 AND number = ?2)",
            round->project_id, number, json_get_text(issue, "url", ""), rule, round->address);
    return store_end(round->app->store, db, 0, err);
}

/* heisen's own issue, whose reply was lost or whose database was, is left for filing to find by its marker. */
static int is_stray(bool *stray, struct round *round, const json_t *issue, struct error *err)
{
    char *cluster_id = body_marked_cluster(json_get_text(issue, "body", ""));
    struct db *db = store_read(round->app->store);
    json_t *row = ledger_find(db, round, json_get_int(issue, "number", 0));
    *stray = cluster_id && !row;
    json_decref(row);
    g_free(cluster_id);
    return store_end(round->app->store, db, 0, err);
}

/* *why is set if the issue is an open Known Issue with no rule that can be used. */
static int import(struct error *why, struct round *round, const json_t *issue, struct error *err)
{
    json_t *rule = NULL;
    bool stray;
    if (is_stray(&stray, round, issue, err) < 0)
        return -1;
    if (!stray && strcmp(json_get_text(issue, "state", ""), "open") == 0 &&
        tracker_has_label(issue, known_label(round)))
        known_parse(&rule, json_get_text(issue, "body", ""), why);
    int rc = store_rule(round, issue, rule, err);
    json_decref(rule);
    return rc;
}

int known_import_one(struct round *round, const json_t *issue, struct error *err)
{
    struct error why;
    return import(&why, round, issue, err);
}

struct listing {
    struct round *round;
    json_t *numbers;
};

static int import_listed(void *data, const json_t *issue, struct error *err)
{
    struct listing *listing = data;
    struct error why = {0};
    json_array_append(listing->numbers, json_object_get(issue, "number"));
    int rc = import(&why, listing->round, issue, err);
    round_note(listing->round, why.code ? "skip" : "import", issue,
               why.code ? json_pack("{s:s}", "problem", why.message) : NULL);
    return rc;
}

int known_import_all(struct round *round, struct error *err)
{
    struct listing listing = {round, json_array()};
    int rc = tracker_list(round->tracker, &(struct tracker_filter){known_label(round), .open_only = true},
                          import_listed, &listing, err);
    if (rc == 0) {
        struct db *db = store_write(round->app->store);
        db_exec(
            db,
            "DELETE FROM known_issues WHERE project_id = ? AND number NOT IN (SELECT value FROM json_each(?))",
            round->project_id, listing.numbers);
        db_exec(db, "UPDATE trackers SET imported = 1 WHERE project_id = ? AND tracker = ?",
                round->project_id, round->address);
        rc = store_end(round->app->store, db, 0, err);
    }
    json_decref(listing.numbers);
    return rc;
}

/* Whole logs are not kept, so a new rule is tried on the latest excerpts of each signature. Sets *after to the last
 * signature that was read, or to 0 at the end. */
static int apply_to_some(int64_t *after, struct round *round, struct known_set *set, struct error *err)
{
    json_t *rows;
    if (round_rows(
            &rows, round, err,
            "SELECT s.id, s.key, unzstd(e.excerpt) AS excerpt, r.file, r.tests > r.failed AS has_passes FROM"
            " (SELECT id, key FROM signatures WHERE +project_id = ?1 AND id > ?2 AND failures > 0"
            "  ORDER BY id LIMIT ?3) s LEFT JOIN failures f ON f.id IN (SELECT id FROM failures"
            "  WHERE signature_id = s.id AND +report_id IS NOT NULL ORDER BY created_at DESC LIMIT ?4)"
            " LEFT JOIN evidence e ON e.id = f.evidence_id LEFT JOIN reports r ON r.id = f.report_id ORDER BY s.id",
            round->project_id, *after, SIGNATURES_PER_READ, EXCERPTS_PER_SIGNATURE) < 0)
        return -1;
    *after = 0;
    JSON_EACH (row, rows) {
        *after = json_get_int(row, "id", 0);
        known_set_try_excerpt(
            set, json_get_text(row, "key", ""), json_get_text(row, "excerpt", ""),
            known_source_of(json_get_text(row, "file", NULL), json_get_bool(row, "has_passes")));
    }
    json_decref(rows);
    return round->cancel && *round->cancel ? error_set(err, ERR_TRANSIENT, "stopped") : 0;
}

static int apply_new_rules(struct round *round, struct error *err)
{
    struct known_set *set;
    if (known_set_load(&set, round->app->store, round->name, true, err) < 0)
        return -1;
    if (!set)
        return 0;
    int64_t after = 0;
    int rc;
    do
        rc = apply_to_some(&after, round, set, err);
    while (rc == 0 && after);
    if (rc == 0) {
        struct db *db = store_write(round->app->store);
        known_set_store(db, set);
        db_exec(db, "UPDATE known_issues SET applied = 1 WHERE project_id = ?", round->project_id);
        rc = store_end(round->app->store, db, 0, err);
    }
    known_set_free(set);
    return rc;
}

/* A cluster keeps the issue that it has, so of several rules that match, the oldest issue's wins. */
static void settle_match(struct round *round, struct db *db, json_t *match)
{
    int64_t signature_id = json_get_int(match, "signature_id", 0), decision;
    db_exec(db, "UPDATE known_matches SET settled = 1 WHERE known_issue_id = ? AND signature_id = ?",
            json_get_int(match, "known_issue_id", 0), signature_id);
    char *cluster_id =
        db_text(db,
                "SELECT c.id FROM signatures s JOIN clusters c ON c.id = s.cluster_id WHERE s.id = ?"
                " AND NOT c.muted AND NOT EXISTS (SELECT 1 FROM cluster_issues WHERE cluster_id = c.id"
                "  AND state NOT IN ('pending', 'gone'))",
                signature_id);
    if (cluster_id) {
        merges_join(&decision, db, round, cluster_id, "known", match);
        json_object_set_new(match, "cluster_id", json_string(cluster_id));
        round_note(round, "link", match, NULL);
    }
    g_free(cluster_id);
}

static int settle_matches(struct round *round, struct error *err)
{
    json_t *matches;
    if (round_rows(
            &matches, round, err,
            "SELECT m.known_issue_id, m.signature_id, k.number, k.url FROM known_issues k JOIN known_matches m"
            " ON m.known_issue_id = k.id WHERE k.project_id = ? AND NOT m.settled ORDER BY k.number, m.signature_id",
            round->project_id) < 0)
        return -1;
    int rc = 0;
    if (json_array_size(matches)) {
        struct db *db = store_write(round->app->store);
        JSON_EACH (match, matches)
            settle_match(round, db, match);
        rc = store_end(round->app->store, db, 0, err);
    }
    json_decref(matches);
    return rc;
}

int known_settle(struct round *round, struct error *err)
{
    json_t *due;
    if (round_rows(&due, round, err,
                   "SELECT 1 FROM trackers WHERE project_id = ? AND tracker = ? AND NOT imported AND ?",
                   round->project_id, round->address,
                   json_get_bool(json_object_get(round->settings, "known_issues"), "import")) < 0)
        return -1;
    int rc = json_array_size(due) ? known_import_all(round, err) : 0;
    json_decref(due);
    return rc < 0 || apply_new_rules(round, err) < 0 ? -1 : settle_matches(round, err);
}
