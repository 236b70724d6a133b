#include "core/issue/body.h"
#include "core/issue/known.h"
#include "daemon/intake/known/known_set.h"
#include "daemon/intake/known/known_table.h"
#include "daemon/triage/steps.h"

enum { SIGNATURES_PER_READ = 200, EXCERPTS_PER_SIGNATURE = 3 };

/* heisen's own issue, if its reply or its database was lost, is left for filing to find by its marker. */
static int is_unrecorded(bool *unrecorded, struct sync *sync, const struct tracker_issue *issue,
                         struct error *err)
{
    char *cluster_id = body_marked_cluster(issue->body);
    struct db *db = store_read(sync->store);
    *unrecorded = cluster_id && !issue_find(db, sync->project_id, sync->address, issue->number);
    g_free(cluster_id);
    return store_end(sync->store, db, 0, err);
}

int known_import_one(struct error *why, struct sync *sync, const struct tracker_issue *issue,
                     struct error *err)
{
    json_t *rule = NULL;
    bool unrecorded;
    if (is_unrecorded(&unrecorded, sync, issue, err) < 0)
        return -1;
    if (!unrecorded && issue->state == ISSUE_OPEN &&
        tracker_has_label(issue, sync->settings->known_issues.label))
        known_parse(&rule, issue->body, why);
    struct db *db = store_write(sync->store);
    if (rule)
        known_issue_put(
            db, &(struct known_issue){sync->project_id, issue->number, sync->address, issue->url, rule});
    else
        known_issue_delete(db, sync->project_id, issue->number);
    json_decref(rule);
    return store_end(sync->store, db, 0, err);
}

struct known_import {
    struct sync *sync;
    json_t *numbers;
};

static int import_listed(void *data, const struct tracker_issue *issue, struct error *err)
{
    struct known_import *import = data;
    struct error why = {0};
    json_array_append_new(import->numbers, json_integer(issue->number));
    int rc = known_import_one(&why, import->sync, issue, err);
    sync_report(import->sync, NULL,
                (struct action){why.code ? ACTION_SKIP : ACTION_IMPORT, .number = issue->number,
                                .url = issue->url, .problem = why.code ? why.message : NULL});
    return rc;
}

int known_import_all(struct sync *sync, struct error *err)
{
    struct known_import import = {sync, json_array()};
    struct tracker_filter filter = {sync->settings->known_issues.label, .open_only = true};
    int rc = tracker_list(sync->tracker, &filter, import_listed, &import, err);
    if (rc == 0) {
        struct db *db = store_write(sync->store);
        known_issues_delete_others(db, sync->project_id, import.numbers);
        sync->progress.imported = true;
        sync_save(db, sync);
        rc = store_end(sync->store, db, 0, err);
    }
    json_decref(import.numbers);
    return rc;
}

/* Whole logs are not kept, so a new rule is tried on the latest excerpts of each signature. Sets *after to the last
 * signature that was read, or to 0 at the end. */
static int apply_to_some(int64_t *after, struct sync *sync, struct known_set *set, struct error *err)
{
    struct db_result *rows;
    int rc = sync_query(
        &rows, sync, err,
        "SELECT s.id, s.key, unzstd(e.excerpt), r.file, r.tests > r.failed FROM"
        " (SELECT id, key FROM signatures WHERE +project_id = ?1 AND id > ?2 AND failures > 0"
        "  ORDER BY id LIMIT ?3) s LEFT JOIN failures f ON f.id IN (SELECT id FROM failures"
        "  WHERE signature_id = s.id AND +report_id IS NOT NULL ORDER BY created_at DESC LIMIT ?4)"
        " LEFT JOIN evidence e ON e.id = f.evidence_id LEFT JOIN reports r ON r.id = f.report_id ORDER BY s.id",
        sync->project_id, *after, SIGNATURES_PER_READ, EXCERPTS_PER_SIGNATURE);
    const char *key, *excerpt, *file;
    bool has_passes;
    for (*after = 0; db_next(rows, after, &key, &excerpt, &file, &has_passes);)
        known_set_try_excerpt(set, key, excerpt ? excerpt : "", known_source_of(file, has_passes));
    db_result_free(rows);
    return rc == 0 && sync->cancel && *sync->cancel ? error_set(err, ERR_TRANSIENT, "stopped") : rc;
}

static int apply_new_rules(struct sync *sync, struct error *err)
{
    struct known_set *set;
    int rc = known_set_load(&set, sync->store, sync->name, true, err);
    if (!set)
        return rc;
    int64_t after = 0;
    do
        rc = apply_to_some(&after, sync, set, err);
    while (rc == 0 && after);
    if (rc == 0) {
        struct db *db = store_write(sync->store);
        known_set_store(db, set);
        known_issues_set_applied(db, sync->project_id);
        rc = store_end(sync->store, db, 0, err);
    }
    known_set_free(set);
    return rc;
}

/* A cluster keeps the issue that it has, so of several rules that match, the oldest issue's wins. */
static void link_match(struct sync *sync, struct db *db, int64_t signature_id, int64_t number,
                       const char *url)
{
    int64_t decision;
    char *cluster_id =
        db_text(db,
                "SELECT c.id FROM signatures s JOIN clusters c ON c.id = s.cluster_id WHERE s.id = ?"
                " AND NOT c.muted AND NOT EXISTS (SELECT 1 FROM cluster_issues WHERE cluster_id = c.id"
                "  AND state NOT IN ('pending', 'gone'))",
                signature_id);
    if (cluster_id) {
        merges_join(&decision, db, sync, cluster_id, ISSUE_KNOWN, number, url);
        sync_report(sync, NULL,
                    (struct action){ACTION_LINK, .cluster = cluster_id, .number = number, .url = url});
    }
    g_free(cluster_id);
}

static int settle_matches(struct sync *sync, struct error *err)
{
    struct db_result *matches;
    int rc = sync_query(
        &matches, sync, err,
        "SELECT m.known_issue_id, m.signature_id, k.number, k.url FROM known_issues k JOIN known_matches m"
        " ON m.known_issue_id = k.id WHERE k.project_id = ? AND NOT m.settled ORDER BY k.number, m.signature_id",
        sync->project_id);
    if (rc == 0 && db_result_size(matches)) {
        struct db *db = store_write(sync->store);
        int64_t known_issue_id, signature_id, number;
        for (const char *url; db_next(matches, &known_issue_id, &signature_id, &number, &url);) {
            known_match_settle(db, known_issue_id, signature_id);
            link_match(sync, db, signature_id, number, url);
        }
        rc = store_end(sync->store, db, 0, err);
    }
    db_result_free(matches);
    return rc;
}

int known_import_settle(struct sync *sync, struct error *err)
{
    if (sync->settings->known_issues.import && !sync->progress.imported && known_import_all(sync, err) < 0)
        return -1;
    return apply_new_rules(sync, err) < 0 ? -1 : settle_matches(sync, err);
}
