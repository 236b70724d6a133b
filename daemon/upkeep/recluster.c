#include "daemon/upkeep/recluster.h"

#include <string.h>

#include "daemon/clusters/clusters.h"
#include "daemon/clusters/failures.h"
#include "daemon/clusters/tallies.h"
#include "daemon/common/app/clock.h"
#include "daemon/common/app/events.h"
#include "daemon/hunts/hunts.h"
#include "daemon/intake/known/known_table.h"
#include "daemon/intake/reports/repeats.h"
#include "daemon/upkeep/decisions.h"
#include "daemon/upkeep/reread.h"

enum { CALL_MS = 3000 };

struct succession {
    struct db *db;
    json_t *old; /* the signature's row */
    json_t *changes;
};

static json_t *find_signature(struct db *db, int64_t id)
{
    return db_row(db,
                  "SELECT s.id, s.project_id, s.key, s.home_id, s.cluster_id, s.first_seen, c.muted,"
                  " coalesce((SELECT min(id) FROM events WHERE cluster_id = c.id), 0) AS first_event"
                  " FROM signatures s JOIN clusters c ON c.id = s.cluster_id WHERE s.id = ?",
                  id);
}

static int64_t signature_with_key(const struct succession *succession, const char *key)
{
    return db_int(succession->db, "SELECT id FROM signatures WHERE project_id = ? AND key = ?",
                  json_get_int(succession->old, "project_id", 0), key);
}

static json_t *note_change(const struct succession *succession, const char *kind, const char *cluster,
                           const char *into, const struct regroup *group)
{
    json_t *change =
        json_pack("{s:s,s:s?,s:s?,s:s,s:I}", "kind", kind, "cluster", cluster, "into", into, "signature",
                  group->sample->line, "failures", (json_int_t)json_array_size(group->failure_ids));
    json_array_append_new(succession->changes, change);
    return change;
}

static void reword(const struct succession *succession, const struct regroup *group)
{
    db_exec(succession->db,
            "UPDATE evidence SET line = value ->> 1 FROM json_each(?) WHERE evidence.id = value ->> 0",
            group->lines);
}

static void split_off(const struct succession *succession, const struct regroup *group)
{
    const json_t *old = succession->old;
    const char *from = json_get_text(old, "cluster_id", NULL);
    bool known = signature_with_key(succession, group->sample->key);
    int64_t id = signature_intern(succession->db, json_get_int(old, "project_id", 0), group->sample,
                                  json_get_int(old, "first_seen", 0));
    reword(succession, group);
    failures_move(succession->db, group->failure_ids, id);
    cluster_pass_on_unhunted(succession->db, from);
    char *into = db_text(succession->db, "SELECT cluster_id FROM signatures WHERE id = ?", id);
    if (!known)
        db_exec(succession->db, "UPDATE clusters SET muted = ? WHERE id = ?", json_get_bool(old, "muted"),
                into);
    events_append(succession->db, json_get_int(old, "project_id", 0), from, "reclustered",
                  json_incref(note_change(succession, "split", from, into, group)));
    g_free(into);
}

static void take_place(const struct succession *succession, const struct regroup *heir)
{
    const struct failure *sample = heir->sample;
    int64_t id = json_get_int(succession->old, "id", 0);
    db_exec(succession->db,
            "UPDATE signatures SET key = ?, kind = ?, fields = coalesce(?, '{}'), files = coalesce(?, '[]'),"
            " infrastructure = ?, weak = ? WHERE id = ?",
            sample->key, sample->kind, sample->fields, sample->files, sample->infrastructure, sample->weak,
            id);
    if (json_array_size(heir->lines))
        db_exec(succession->db,
                "UPDATE signatures SET line = (SELECT min(e.line) FROM failures f"
                " JOIN evidence e ON e.id = f.evidence_id WHERE f.signature_id = ?1) WHERE id = ?1",
                id);
    if (strcmp(sample->key, json_get_text(succession->old, "key", "")) != 0)
        note_change(succession, "renamed", json_get_text(succession->old, "cluster_id", NULL), NULL, heir);
}

/* The heir gets all that the old signature had, which is then gone. */
static void bequeath(struct db *db, const json_t *old, int64_t heir_id, const char *cluster_id)
{
    int64_t id = json_get_int(old, "id", 0);
    tallies_transfer(db, id, heir_id);
    db_exec(db, "UPDATE failures SET signature_id = ? WHERE signature_id = ?", heir_id, id);
    known_matches_move(db, id, heir_id);
    repeats_move_signature(db, id, heir_id);
    char *heirs_home = db_text(db, "SELECT home_id FROM signatures WHERE id = ?", heir_id);
    if (strcmp(json_get_text(old, "home_id", ""), cluster_id) == 0)
        signature_move_home(db, heir_id, cluster_id);
    else
        signature_move_home(db, id, heirs_home);
    g_free(heirs_home);
    db_exec(db, "DELETE FROM signatures WHERE id = ?", id);
}

static int join(const struct succession *succession, const struct regroup *heir, int64_t heir_id,
                struct error *err)
{
    struct db *db = succession->db;
    const json_t *old = succession->old;
    json_t *other = find_signature(db, heir_id);
    bool ours_is_older = json_get_int(old, "first_event", 0) <= json_get_int(other, "first_event", 0);
    const char *into = json_get_text(ours_is_older ? old : other, "cluster_id", "");
    const char *from = json_get_text(ours_is_older ? other : old, "cluster_id", "");
    int rc = 0;
    int64_t decision;
    if (strcmp(from, into) != 0 && (rc = cluster_merge(&decision, db, from, into, "recluster", err)) == 0) {
        db_exec(db, "UPDATE clusters SET muted = ? WHERE id = ?",
                json_get_bool(old, "muted") || json_get_bool(other, "muted"), into);
        note_change(succession, "merged", from, into, heir);
    }
    bequeath(db, old, heir_id, into);
    decisions_make_final(db, into);
    json_decref(other);
    return rc;
}

static int succeed(const struct succession *succession, const GPtrArray *groups, struct error *err)
{
    const struct regroup *heir = groups->pdata[0];
    for (guint i = 0; i < groups->len; i++)
        if (strcmp(((struct regroup *)groups->pdata[i])->sample->key,
                   json_get_text(succession->old, "key", "")) == 0)
            heir = groups->pdata[i];
    for (guint i = 0; i < groups->len; i++)
        if (groups->pdata[i] != heir)
            split_off(succession, groups->pdata[i]);
    hunt_replan_all(succession->db);
    reword(succession, heir);
    int64_t heir_id = signature_with_key(succession, heir->sample->key);
    if (heir_id && heir_id != json_get_int(succession->old, "id", 0))
        return join(succession, heir, heir_id, err);
    take_place(succession, heir);
    return 0;
}

int recluster_signature(json_t *changes, struct app *app, const struct rules *rules, int64_t id,
                        struct error *err)
{
    GPtrArray *groups;
    if (reread_signature(&groups, app->store, rules, id, err) < 0)
        return -1;
    struct succession succession = {store_write(app->store), .changes = changes};
    succession.old = find_signature(succession.db, id);
    int rc = succession.old && groups->len ? succeed(&succession, groups, err) : 0;
    json_decref(succession.old);
    rc = store_end(app->store, succession.db, rc, err);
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
