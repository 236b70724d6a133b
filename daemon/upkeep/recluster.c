#include "daemon/upkeep/recluster.h"

#include <string.h>

#include "base/record.h"
#include "daemon/clusters/clusters.h"
#include "daemon/clusters/failures.h"
#include "daemon/clusters/signatures.h"
#include "daemon/common/app/clock.h"
#include "daemon/common/app/events.h"
#include "daemon/hunts/hunts.h"
#include "daemon/intake/known/known_table.h"
#include "daemon/intake/reports/repeats.h"
#include "daemon/upkeep/decisions.h"

enum { CALL_MS = 3000, PAGE_FAILURES = 500 };

struct stored_failure {
    int64_t id, created_at, evidence_id;
    const char *key, *test, *line, *job, *excerpt;
};

struct new_line {
    int64_t evidence_id;
    char *line;
};

/* The failures of one signature that share a key under today's rules. */
struct group {
    struct failure *sample;
    json_t *failure_ids;
    GArray *new_lines; /* struct new_line, where the wording has changed */
};

static void free_group(void *data)
{
    struct group *group = data;
    ARRAY_EACH (struct new_line, changed, group->new_lines)
        g_free(changed->line);
    g_array_unref(group->new_lines);
    json_decref(group->failure_ids);
    failure_free(group->sample);
    g_free(group);
}

/* An excerpt may now hold several failures. The one that it was kept for has the same key as before, or else is the
 * first. */
static struct failure *rescan(const struct stored_failure *stored, const struct rules *rules)
{
    struct scan_context context = {.test = stored->test, .job = stored->job, .known_failed = true};
    char *excerpt = g_utf8_make_valid(stored->excerpt ? stored->excerpt : "", -1);
    struct scanner *scanner = scanner_new(rules, &context);
    struct scan_result found;
    scanner_feed(scanner, excerpt, strlen(excerpt));
    scanner_finish(&found, scanner);
    scanner_free(scanner);
    g_free(excerpt);

    guint chosen = 0;
    for (guint i = 0; i < found.failures->len; i++)
        if (strcmp(((struct failure *)found.failures->pdata[i])->key, stored->key) == 0)
            chosen = i;
    struct failure *failure = found.failures->len ? g_ptr_array_steal_index(found.failures, chosen) : NULL;
    g_ptr_array_unref(found.failures);
    g_free(found.no_test_ran);
    return failure;
}

/* Takes failure. */
static void add_to_group(GPtrArray *groups, GHashTable *by_key, struct failure *failure,
                         const struct stored_failure *stored)
{
    struct group *group = g_hash_table_lookup(by_key, failure->key);
    if (!group) {
        group = g_new(struct group, 1);
        *group = (struct group){failure, json_array(), g_array_new(FALSE, FALSE, sizeof(struct new_line))};
        g_ptr_array_add(groups, group);
        g_hash_table_insert(by_key, failure->key, group);
    }
    json_array_append_new(group->failure_ids, json_integer(stored->id));
    if (strcmp(failure->line, stored->line) != 0)
        g_array_append_vals(group->new_lines,
                            &(struct new_line){stored->evidence_id, g_strdup(failure->line)}, 1);
    if (group->sample != failure)
        failure_free(failure);
}

static int largest_first(const void *a, const void *b)
{
    const struct group *first = *(struct group *const *)a, *second = *(struct group *const *)b;
    size_t one = json_array_size(first->failure_ids), other = json_array_size(second->failure_ids);
    return one != other ? (one < other) - (one > other) : strcmp(first->sample->key, second->sample->key);
}

/* Fills groups, the largest first. It stays empty if no evidence is left. */
static int regroup(GPtrArray *groups, struct store *store, const struct rules *rules, int64_t signature_id,
                   struct error *err)
{
    GHashTable *by_key = g_hash_table_new(g_str_hash, g_str_equal);
    struct stored_failure last = {0};
    int rc = 0;
    for (size_t count = PAGE_FAILURES; rc == 0 && count == PAGE_FAILURES;) {
        struct db *db = store_read(store);
        struct db_result *rows = db_query(
            db,
            "SELECT f.id, f.created_at, f.evidence_id, s.key, t.name, e.line, e.job, unzstd(e.excerpt)"
            " FROM signatures s JOIN failures f ON f.signature_id = s.id"
            " JOIN evidence e ON e.id = f.evidence_id LEFT JOIN tests t ON t.id = f.test_id"
            " WHERE s.id = ? AND (f.created_at, f.id) > (?, ?) ORDER BY f.created_at, f.id LIMIT ?",
            signature_id, last.created_at, last.id, PAGE_FAILURES);
        rc = store_end(store, db, 0, err);
        while (db_next(rows, &last.id, &last.created_at, &last.evidence_id, &last.key, &last.test, &last.line,
                       &last.job, &last.excerpt)) {
            struct failure *failure = rescan(&last, rules);
            if (failure)
                add_to_group(groups, by_key, failure, &last);
        }
        count = db_result_size(rows);
        db_result_free(rows);
    }
    g_hash_table_unref(by_key);
    g_ptr_array_sort(groups, largest_first);
    return rc;
}

struct stored_signature {
    int64_t id, project_id, first_seen;
    const char *key, *home_id, *cluster_id;
    bool muted;            /* its cluster is */
    int64_t first_event;   /* of its cluster, which gives the cluster's age */
    struct db_result *row; /* owns the strings */
};

/* Its id is 0 if there is no such signature. */
static struct stored_signature read_signature(struct db *db, int64_t id)
{
    struct stored_signature found = {.key = "", .home_id = "", .cluster_id = ""};
    found.row = db_query(db,
                         "SELECT s.id, s.project_id, s.first_seen, s.key, s.home_id, s.cluster_id, c.muted,"
                         " (SELECT min(id) FROM events WHERE cluster_id = c.id)"
                         " FROM signatures s JOIN clusters c ON c.id = s.cluster_id WHERE s.id = ?",
                         id);
    db_next(found.row, &found.id, &found.project_id, &found.first_seen, &found.key, &found.home_id,
            &found.cluster_id, &found.muted, &found.first_event);
    return found;
}

static json_t *note_change(json_t *changes, const char *kind, const char *cluster, const char *into,
                           const struct group *group)
{
    json_t *change =
        json_pack("{s:s,s:s?,s:s?,s:s,s:I}", "kind", kind, "cluster", cluster, "into", into, "signature",
                  group->sample->line, "failures", (json_int_t)json_array_size(group->failure_ids));
    json_array_append_new(changes, change);
    return change;
}

static void reword(struct db *db, const struct group *group)
{
    ARRAY_EACH (struct new_line, changed, group->new_lines)
        evidence_set_line(db, changed->evidence_id, changed->line);
}

static void split_off(json_t *changes, struct db *db, const struct stored_signature *old,
                      const struct group *group)
{
    bool known = signature_find(db, old->project_id, group->sample->key);
    int64_t id = signature_intern(db, old->project_id, group->sample, old->first_seen);
    reword(db, group);
    failures_move(db, group->failure_ids, id);
    cluster_pass_on_unhunted(db, old->cluster_id);
    char *into = db_text(db, "SELECT cluster_id FROM signatures WHERE id = ?", id);
    if (!known)
        cluster_set_muted(db, into, old->muted);
    events_append(db, old->project_id, old->cluster_id, "reclustered",
                  json_incref(note_change(changes, "split", old->cluster_id, into, group)));
    g_free(into);
}

/* The old signature's failures now have the key of another. That one gets all that the old one had, and their
 * clusters are merged. */
static int join(json_t *changes, struct db *db, const struct stored_signature *old, const struct group *group,
                int64_t other_id, struct error *err)
{
    struct stored_signature other = read_signature(db, other_id);
    bool ours_is_older = old->first_event <= other.first_event;
    const char *into = ours_is_older ? old->cluster_id : other.cluster_id;
    const char *from = ours_is_older ? other.cluster_id : old->cluster_id;
    int rc = 0;
    int64_t decision;
    if (strcmp(from, into) != 0 && (rc = cluster_merge(&decision, db, from, into, "recluster", err)) == 0) {
        cluster_set_muted(db, into, old->muted || other.muted);
        note_change(changes, "merged", from, into, group);
    }
    failures_move_all(db, old->id, other_id);
    known_matches_move(db, old->id, other_id);
    repeats_move_signature(db, old->id, other_id);
    if (strcmp(old->home_id, into) == 0)
        signature_move_home(db, other_id, into);
    else
        signature_move_home(db, old->id, other.home_id);
    signature_delete(db, old->id);
    decisions_make_final(db, into);
    db_result_free(other.row);
    return rc;
}

static int apply_groups(json_t *changes, struct db *db, const struct stored_signature *old,
                        const GPtrArray *groups, struct error *err)
{
    const struct group *staying = groups->pdata[0];
    for (guint i = 0; i < groups->len; i++)
        if (strcmp(((struct group *)groups->pdata[i])->sample->key, old->key) == 0)
            staying = groups->pdata[i];
    for (guint i = 0; i < groups->len; i++)
        if (groups->pdata[i] != staying)
            split_off(changes, db, old, groups->pdata[i]);
    hunt_replan_all(db);
    reword(db, staying);
    int64_t other_id = signature_find(db, old->project_id, staying->sample->key);
    if (other_id && other_id != old->id)
        return join(changes, db, old, staying, other_id, err);
    signature_redefine(db, old->id, staying->sample);
    if (staying->new_lines->len)
        signature_refresh_line(db, old->id);
    if (strcmp(staying->sample->key, old->key) != 0)
        note_change(changes, "renamed", old->cluster_id, NULL, staying);
    return 0;
}

int recluster_signature(json_t *changes, struct app *app, const struct rules *rules, int64_t id,
                        struct error *err)
{
    GPtrArray *groups = g_ptr_array_new_with_free_func(free_group);
    int rc = regroup(groups, app->store, rules, id, err);
    if (rc == 0 && groups->len) {
        struct db *db = store_write(app->store);
        struct stored_signature old = read_signature(db, id);
        rc = store_end(app->store, db, old.id ? apply_groups(changes, db, &old, groups, err) : 0, err);
        db_result_free(old.row);
    }
    g_ptr_array_unref(groups);
    return rc;
}

static int next_signature(int64_t *cursor, struct store *store, const char *project, struct error *err)
{
    struct db *db = store_read(store);
    *cursor = db_int(db,
                     "SELECT s.id FROM signatures s CROSS JOIN projects p ON p.id = s.project_id"
                     " WHERE s.id > ?1 AND (?2 IS NULL OR p.name = ?2) ORDER BY s.id",
                     *cursor, project);
    return store_end(store, db, 0, err);
}

int recluster(json_t **changes, int64_t *cursor, struct app *app, const char *project, struct error *err)
{
    struct config *config = app_config(app);
    int64_t deadline_ms = clock_now_ms() + CALL_MS;
    const struct rules *rules;
    int rc = config_rules(&rules, config, err);
    *changes = json_array();
    while (rc == 0 && (rc = next_signature(cursor, app->store, project, err)) == 0 && *cursor &&
           (rc = recluster_signature(*changes, app, rules, *cursor, err)) == 0 &&
           clock_now_ms() < deadline_ms)
        continue;
    config_unref(config);
    return rc;
}
