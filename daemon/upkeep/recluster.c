#include "daemon/upkeep/recluster.h"

#include <string.h>

#include "base/record.h"
#include "core/signature/reread.h"
#include "daemon/clusters/clusters.h"
#include "daemon/clusters/failures.h"
#include "daemon/clusters/lookalikes.h"
#include "daemon/clusters/signatures.h"
#include "daemon/common/app/clock.h"
#include "daemon/common/app/events.h"
#include "daemon/hunts/hunts.h"
#include "daemon/intake/known/known_table.h"
#include "daemon/intake/reports/repeats.h"
#include "daemon/upkeep/decisions.h"

enum { CALL_MS = 3000, BATCH_MS = 250, BATCH_FAILURES = 5000, PAGE_FAILURES = 500, MAX_DEPTH = 8 };

struct new_line {
    int64_t evidence_id;
    char *line;
};

/* The failures of one signature that share a key under today's rules. */
struct signature_group {
    struct failure *sample;
    json_t *failure_ids;
    GArray *new_lines; /* struct new_line, where the wording has changed */
};

static void free_group(void *data)
{
    struct signature_group *group = data;
    ARRAY_EACH (struct new_line, changed, group->new_lines)
        g_free(changed->line);
    g_array_unref(group->new_lines);
    json_decref(group->failure_ids);
    failure_free(group->sample);
    g_free(group);
}

/* What a signature's failures become. It is worked out before the writer is taken. */
struct regrouping {
    int64_t signature_id;
    GPtrArray *groups; /* struct signature_group; empty if no evidence gives a failure */
    GHashTable *by_key;
    int64_t last_created_at, last_id, highest_id; /* of the failures read so far */
    size_t failures;
};

/* The signatures that share a transaction. */
struct batch {
    const struct recluster_run *run;
    const struct rules *rules;
    GPtrArray *regroupings; /* struct regrouping */
    GHashTable *begun;      /* the ids of the signatures that apply() has been given */
    json_t *joined;         /* the ids of clusters that have lost a signature */
    bool moved;             /* a failure has changed its cluster */
};

static struct regrouping *regrouping_new(int64_t signature_id)
{
    struct regrouping *regrouping = g_new(struct regrouping, 1);
    *regrouping = (struct regrouping){signature_id, g_ptr_array_new_with_free_func(free_group),
                                      g_hash_table_new(g_str_hash, g_str_equal)};
    return regrouping;
}

static void regrouping_free(void *data)
{
    struct regrouping *regrouping = data;
    g_hash_table_unref(regrouping->by_key);
    g_ptr_array_unref(regrouping->groups);
    g_free(regrouping);
}

/* Takes failure. */
static void add_to_group(struct regrouping *regrouping, struct failure *failure, int64_t evidence_id,
                         const char *old_line)
{
    struct signature_group *group = g_hash_table_lookup(regrouping->by_key, failure->key);
    if (!group) {
        group = g_new(struct signature_group, 1);
        *group = (struct signature_group){failure, json_array(),
                                          g_array_new(FALSE, FALSE, sizeof(struct new_line))};
        g_ptr_array_add(regrouping->groups, group);
        g_hash_table_insert(regrouping->by_key, failure->key, group);
    }
    json_array_append_new(group->failure_ids, json_integer(regrouping->last_id));
    if (strcmp(failure->line, old_line) != 0)
        g_array_append_vals(group->new_lines, &(struct new_line){evidence_id, g_strdup(failure->line)}, 1);
    if (group->sample != failure)
        failure_free(failure);
}

#define SELECT_FAILURES                                                                         \
    "SELECT f.id, f.created_at, f.evidence_id, s.key, e.line, t.name, e.job, unzstd(e.excerpt)" \
    " FROM signatures s JOIN failures f ON f.signature_id = s.id"                               \
    " JOIN evidence e ON e.id = f.evidence_id LEFT JOIN tests t ON t.id = f.test_id WHERE s.id = ?"

/* Takes rows, which come from SELECT_FAILURES, and returns their number. */
static size_t regroup_rows(struct regrouping *regrouping, const struct rules *rules, struct db_result *rows)
{
    struct kept_failure kept;
    for (int64_t evidence_id; db_next(rows, &regrouping->last_id, &regrouping->last_created_at, &evidence_id,
                                      &kept.key, &kept.line, &kept.test, &kept.job, &kept.excerpt);) {
        struct failure *failure = reread_failure(rules, &kept);
        if (failure)
            add_to_group(regrouping, failure, evidence_id, kept.line);
    }
    size_t count = db_result_size(rows);
    regrouping->failures += count;
    db_result_free(rows);
    return count;
}

/* Reads the failures that the signature has now, unless the run is stopped first. */
static int regroup(struct regrouping *regrouping, const struct batch *batch, struct error *err)
{
    struct store *store = batch->run->app->store;
    int rc = 0;
    for (size_t count = PAGE_FAILURES; rc == 0 && count == PAGE_FAILURES && !*batch->run->stopping;) {
        struct db *db = store_read(store);
        if (!regrouping->highest_id)
            regrouping->highest_id = db_int(db, "SELECT max(id) FROM failures");
        struct db_result *rows =
            db_query(db,
                     SELECT_FAILURES
                     " AND (f.created_at, f.id) > (?, ?) AND +f.id <= ? ORDER BY f.created_at, f.id LIMIT ?",
                     regrouping->signature_id, regrouping->last_created_at, regrouping->last_id,
                     regrouping->highest_id, PAGE_FAILURES);
        rc = store_end(store, db, 0, err);
        count = regroup_rows(regrouping, batch->rules, rows);
    }
    return rc;
}

static int largest_first(const void *a, const void *b)
{
    const struct signature_group *first = *(struct signature_group *const *)a,
                                 *second = *(struct signature_group *const *)b;
    size_t one = json_array_size(first->failure_ids), other = json_array_size(second->failure_ids);
    return one != other ? (one < other) - (one > other) : strcmp(first->sample->key, second->sample->key);
}

struct stored_signature {
    int64_t id, project_id, first_seen;
    const char *key, *kind, *home_id, *cluster_id;
    bool weak;
    bool inherited;        /* an earlier reader made it */
    bool muted;            /* its cluster is */
    int64_t first_event;   /* of its cluster, which gives the cluster's age */
    struct db_result *row; /* owns the strings */
};

/* Its id is 0 if there is no such signature. */
static struct stored_signature read_signature(struct db *db, int64_t id)
{
    struct stored_signature found = {.key = "", .kind = "", .home_id = "", .cluster_id = ""};
    found.row =
        db_query(db,
                 "SELECT s.id, s.project_id, s.first_seen, s.key, s.kind, s.home_id, s.cluster_id, s.weak,"
                 " s.upgrade IS NOT NULL, c.muted, (SELECT min(id) FROM events WHERE cluster_id = c.id)"
                 " FROM signatures s JOIN clusters c ON c.id = s.cluster_id WHERE s.id = ?",
                 id);
    db_next(found.row, &found.id, &found.project_id, &found.first_seen, &found.key, &found.kind,
            &found.home_id, &found.cluster_id, &found.weak, &found.inherited, &found.muted,
            &found.first_event);
    return found;
}

/* Returns a new reference. */
static json_t *note_change(const struct batch *batch, const char *kind, const char *cluster, const char *into,
                           const struct signature_group *group)
{
    json_t *change =
        json_pack("{s:s,s:s?,s:s?,s:s,s:I}", "kind", kind, "cluster", cluster, "into", into, "signature",
                  group->sample->line, "failures", (json_int_t)json_array_size(group->failure_ids));
    if (batch->run->changes)
        json_array_append(batch->run->changes, change);
    return change;
}

static void reword(struct db *db, const struct signature_group *group)
{
    ARRAY_EACH (struct new_line, changed, group->new_lines)
        evidence_set_line(db, changed->evidence_id, changed->line);
}

static void split_off(struct batch *batch, struct db *db, const struct stored_signature *old,
                      const struct signature_group *group)
{
    bool known = signature_find(db, old->project_id, group->sample->key);
    struct stored_signature new =
        read_signature(db, signature_intern(db, old->project_id, group->sample, old->first_seen));
    reword(db, group);
    failures_move(db, group->failure_ids, new.id);
    cluster_pass_on_unhunted(db, old->cluster_id);
    /* A bug that came again before the upgrade got here is as muted as one that came after. */
    bool came_early = batch->run->cautious && !new.inherited;
    if (old->muted && (!known || came_early))
        cluster_set_muted(db, new.cluster_id, true);
    if (old->inherited && !known)
        signature_set_upgrade(db, new.id, UPGRADE_DONE);
    events_append(db, old->project_id, old->cluster_id, "reclustered",
                  note_change(batch, "split", old->cluster_id, new.cluster_id, group));
    batch->moved = true;
    db_result_free(new.row);
}

/* The old signature's failures now have the key of another. That one gets all that the old one had, and their
 * clusters are merged. */
static void join(struct batch *batch, struct db *db, const struct stored_signature *old,
                 const struct signature_group *group, int64_t other_id)
{
    struct stored_signature other = read_signature(db, other_id);
    bool ours_is_older = old->first_event <= other.first_event;
    const char *into = ours_is_older ? old->cluster_id : other.cluster_id;
    const char *from = ours_is_older ? other.cluster_id : old->cluster_id;
    if (strcmp(from, into) != 0) {
        cluster_absorb(db, from, into);
        cluster_set_muted(db, into, old->muted || other.muted);
        json_decref(note_change(batch, "merged", from, into, group));
    }
    failures_move_all(db, old->id, other_id);
    known_matches_move(db, old->id, other_id);
    repeats_move_signature(db, old->id, other_id);
    if (strcmp(old->home_id, into) == 0)
        signature_move_home(db, other_id, into);
    else
        signature_move_home(db, old->id, other.home_id);
    signature_delete(db, old->id);
    json_array_append_new(batch->joined, json_string(into));
    batch->moved = true;
    db_result_free(other.row);
}

/* An excerpt may lack what today's reader needs, and a command may have been run without the rules that made the
 * signature. A key from such a reading would merge different bugs, or part one. */
static bool is_trusted(const struct batch *batch, const struct stored_signature *old,
                       const struct signature_group *group)
{
    const struct failure *sample = group->sample;
    return !batch->run->cautious || strcmp(sample->key, old->key) == 0 ||
           ((old->weak || !sample->weak) && reread_knows_kind(batch->rules, old->kind));
}

/* The group that keeps the signature, or NULL if none is trusted. groups has the largest first. */
static const struct signature_group *
choose_staying(const struct batch *batch, const struct stored_signature *old, const GPtrArray *groups)
{
    const struct signature_group *staying = NULL;
    for (guint i = 0; i < groups->len; i++) {
        const struct signature_group *group = groups->pdata[i];
        if (staying ? strcmp(group->sample->key, old->key) == 0 : is_trusted(batch, old, group))
            staying = group;
    }
    return staying;
}

static void apply_groups(struct batch *batch, struct db *db, const struct stored_signature *old,
                         const GPtrArray *groups, const struct signature_group *staying)
{
    for (guint i = 0; i < groups->len; i++)
        if (groups->pdata[i] != staying && is_trusted(batch, old, groups->pdata[i]))
            split_off(batch, db, old, groups->pdata[i]);
    reword(db, staying);
    if (groups->len > 1)
        signature_recount(db, old->id);
    int64_t other_id = signature_find(db, old->project_id, staying->sample->key);
    if (other_id && other_id != old->id) {
        join(batch, db, old, staying, other_id);
        return;
    }
    signature_redefine(db, old->id, staying->sample);
    if (staying->new_lines->len)
        signature_refresh_line(db, old->id);
    if (strcmp(staying->sample->key, old->key) != 0)
        json_decref(note_change(batch, "renamed", old->cluster_id, NULL, staying));
}

/* Reads the failures that came after the last reading. */
static void catch_up(struct regrouping *regrouping, const struct batch *batch, struct db *db)
{
    regroup_rows(
        regrouping, batch->rules,
        db_query(db, SELECT_FAILURES " AND +f.id > ?", regrouping->signature_id, regrouping->highest_id));
}

static bool keeps_its_key(const struct batch *batch, struct db *db, int64_t id)
{
    struct db_result *samples = lookalikes_samples(db, id);
    bool keeps = false;
    for (struct kept_failure sample; !keeps && lookalikes_next_sample(&sample, samples);) {
        struct failure *today = reread_failure(batch->rules, &sample);
        keeps = today && strcmp(today->key, sample.key) == 0;
        failure_free(today);
    }
    db_result_free(samples);
    return keeps;
}

static void apply(struct batch *batch, struct db *db, struct regrouping *regrouping, int depth);

/* A key that the failures now get may belong to a signature that is about to give it up. That one goes first, or two
 * bugs would be merged. */
static void vacate_keys(struct batch *batch, struct db *db, const struct regrouping *regrouping, int depth)
{
    int64_t project_id =
        db_int(db, "SELECT project_id FROM signatures WHERE id = ?", regrouping->signature_id);
    for (guint i = 0; i < regrouping->groups->len; i++) {
        const struct signature_group *group = regrouping->groups->pdata[i];
        int64_t id = signature_find(db, project_id, group->sample->key);
        if (!id || g_hash_table_contains(batch->begun, &id) || keeps_its_key(batch, db, id))
            continue;
        struct regrouping *holder = regrouping_new(id);
        catch_up(holder, batch, db);
        apply(batch, db, holder, depth + 1);
        regrouping_free(holder);
    }
}

static void apply(struct batch *batch, struct db *db, struct regrouping *regrouping, int depth)
{
    if (!g_hash_table_add(batch->begun, g_memdup2(&regrouping->signature_id, sizeof(int64_t))))
        return;
    if (depth < MAX_DEPTH)
        vacate_keys(batch, db, regrouping, depth);
    struct stored_signature old = read_signature(db, regrouping->signature_id);
    g_ptr_array_sort(regrouping->groups, largest_first);
    const struct signature_group *staying = old.id ? choose_staying(batch, &old, regrouping->groups) : NULL;
    if (old.inherited)
        signature_set_upgrade(db, old.id, staying ? UPGRADE_DONE : UPGRADE_SKIPPED);
    if (staying)
        apply_groups(batch, db, &old, regrouping->groups, staying);
    db_result_free(old.row);
}

static void apply_batch(struct batch *batch, struct db *db)
{
    for (guint i = 0; i < batch->regroupings->len; i++)
        catch_up(batch->regroupings->pdata[i], batch, db);
    for (guint i = 0; i < batch->regroupings->len; i++)
        apply(batch, db, batch->regroupings->pdata[i], 0);
    if (json_array_size(batch->joined))
        decisions_make_final(db, batch->joined);
    if (batch->moved)
        hunt_replan_all(db);
}

static int regroup_batch(struct batch *batch, const json_t *ids, struct error *err)
{
    int64_t deadline_ms = clock_now_ms() + BATCH_MS;
    size_t failures = 0;
    JSON_EACH (id, ids) {
        struct regrouping *regrouping = regrouping_new(json_integer_value(id));
        g_ptr_array_add(batch->regroupings, regrouping);
        if (regroup(regrouping, batch, err) < 0)
            return -1;
        failures += regrouping->failures;
        if (failures >= BATCH_FAILURES || clock_now_ms() >= deadline_ms)
            break;
    }
    return 0;
}

int recluster_some(struct recluster_run *run, const json_t *ids, struct error *err)
{
    struct config *config = app_config(run->app);
    struct batch batch = {run, .regroupings = g_ptr_array_new_with_free_func(regrouping_free),
                          .begun = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
                          .joined = json_array()};
    int rc = config_rules(&batch.rules, config, err) < 0 ? -1 : regroup_batch(&batch, ids, err);
    run->done = *run->stopping ? 0 : batch.regroupings->len;
    if (rc == 0 && run->done) {
        struct db *db = store_write(run->app->store);
        apply_batch(&batch, db);
        rc = store_end(run->app->store, db, 0, err);
    }
    json_decref(batch.joined);
    g_hash_table_unref(batch.begun);
    g_ptr_array_unref(batch.regroupings);
    config_unref(config);
    return rc;
}

int recluster(json_t **changes, int64_t *cursor, struct app *app, const char *project, struct error *err)
{
    struct recluster_run run = {app, .stopping = &app->stopping, .changes = *changes = json_array()};
    int64_t deadline_ms = clock_now_ms() + CALL_MS;
    int rc;
    do {
        struct db *db = store_read(app->store);
        json_t *ids = db_column(db,
                                "SELECT s.id FROM signatures s CROSS JOIN projects p ON p.id = s.project_id"
                                " WHERE s.id > ?1 AND (?2 IS NULL OR p.name = ?2) ORDER BY s.id LIMIT ?3",
                                *cursor, project, RECLUSTER_BATCH);
        rc = store_end(app->store, db, 0, err) < 0 ? -1 : recluster_some(&run, ids, err);
        if (rc == 0 && app->stopping)
            rc = error_set(err, ERR_TRANSIENT, "the daemon is stopping");
        *cursor = run.done ? json_integer_value(json_array_get(ids, run.done - 1)) : 0;
        json_decref(ids);
    } while (rc == 0 && *cursor && clock_now_ms() < deadline_ms);
    return rc;
}
