#include "daemon/upkeep/decisions.h"

#include <inttypes.h>
#include <string.h>

#include "daemon/clusters/clusters.h"
#include "daemon/clusters/signatures.h"
#include "daemon/common/app/events.h"
#include "daemon/hunts/hunts.h"

/* What undoing a decision restores, in the form in which it is stored. */
struct snapshot {
    json_t *clusters;   /* [{id, merged_into, muted}], aliases included */
    json_t *signatures; /* [{id, home_id}] */
};

/* other_id may be NULL. */
static struct snapshot take_snapshot(struct db *db, const char *id, const char *other_id)
{
    return (struct snapshot){
        db_rows(db, "SELECT id, merged_into, muted FROM clusters WHERE current_id IN (?, ?)", id, other_id),
        db_rows(db, "SELECT id, home_id FROM signatures WHERE cluster_id IN (?, ?)", id, other_id)};
}

static int64_t project_of(struct db *db, const char *cluster_id)
{
    return db_int(db, "SELECT project_id FROM clusters WHERE id = ?", cluster_id);
}

/* Moves the signatures of a snapshot's clusters to where their homes now belong. */
static void follow_homes(struct db *db, const json_t *clusters)
{
    /* An alias that was made since a snapshot may point at a cluster that the snapshot merges again. */
    clusters_flatten_aliases(db);
    JSON_EACH (cluster, clusters)
        signatures_follow_homes(db, json_get_text(cluster, "id", NULL));
    JSON_EACH (cluster, clusters)
        cluster_pass_on_unhunted(db, json_get_text(cluster, "id", NULL));
    hunt_replan_all(db);
}

/* Completes a decision and stores it. Takes before and detail. */
static int64_t conclude(struct db *db, struct snapshot before, const char *cluster_id, const char *kind,
                        json_t *detail)
{
    follow_homes(db, before.clusters);
    int64_t id = events_append(db, project_of(db, cluster_id), cluster_id, kind, detail);
    db_exec(db, "INSERT INTO decisions (event_id, clusters, signatures) VALUES (?, ?, ?)", id,
            before.clusters, before.signatures);
    json_decref(before.clusters);
    json_decref(before.signatures);
    return id;
}

/* Takes detail. */
static int64_t merge(struct db *db, const char *from, const char *into, const char *by, json_t *detail)
{
    struct snapshot before = take_snapshot(db, from, into);
    cluster_make_alias(db, from, into);
    json_object_update_new(detail, json_pack("{s:s,s:s,s:s}", "from", from, "into", into, "by", by));
    return conclude(db, before, into, "merged", detail);
}

void cluster_merge_because(struct db *db, const char *from, const char *into, const char *by, json_t *reason)
{
    merge(db, from, into, by, reason);
}

int cluster_merge(int64_t *decision, struct db *db, const char *from, const char *into, const char *by,
                  struct error *err)
{
    if (strcmp(from, into) == 0)
        return error_set(err, ERR_CONFLICT, "those are already one cluster, %s", into);
    if (project_of(db, from) != project_of(db, into))
        return error_set(err, ERR_INPUT, "%s and %s are in different projects", from, into);
    *decision = merge(db, from, into, by, json_object());
    return 0;
}

/* Separates a signature's home from the other homes in the cluster id. Each keeps its own id, to which its hunts, issue
 * and links are tied, so the side without id is the one that leaves. Returns that side's id; free it with g_free(). */
static char *separate(struct db *db, const char *id, const char *home)
{
    if (strcmp(home, id) != 0) {
        cluster_detach_alias(db, id, home);
        return g_strdup(home);
    }
    /* The rest go under the id that was merged last, since any earlier merges among them were into it. */
    char *rest = db_text(
        db,
        "SELECT s.home_id FROM signatures s LEFT JOIN"
        " (SELECT e.detail ->> 'from' AS merged, max(e.id) AS id FROM clusters c"
        "  JOIN events e ON e.cluster_id = c.id WHERE c.current_id = ?1 AND e.kind = 'merged' GROUP BY 1) e"
        " ON e.merged = s.home_id WHERE s.cluster_id = ?1 AND s.home_id <> ?1 ORDER BY e.id DESC, s.id",
        id);
    cluster_detach_aliases(db, id, rest);
    return rest;
}

int cluster_split(int64_t *decision, struct db *db, const char *id, const char *key_prefix, const char *by,
                  struct error *err)
{
    if (db_int(db, "SELECT count(*) FROM signatures WHERE cluster_id = ?", id) < 2)
        return error_set(
            err, ERR_INPUT,
            "%s has one signature; to tell its failures apart, add a signature rule and recluster", id);
    struct db_result *found = db_query(db,
                                       "SELECT home_id FROM signatures WHERE cluster_id = ?1"
                                       " AND (instr(key, ?2) = 1 OR instr(home_id, ?2) = 1)",
                                       id, key_prefix);
    int rc = 0;
    const char *home;
    if (db_result_size(found) == 1 && db_next(found, &home)) {
        struct snapshot before = take_snapshot(db, id, NULL);
        char *into = separate(db, id, home);
        *decision =
            conclude(db, before, id, "split", json_pack("{s:s,s:s,s:s}", "from", id, "into", into, "by", by));
        g_free(into);
    } else {
        rc = error_set(err, ERR_INPUT, "'%s' names %zu of the signatures of %s, which `heisen show` lists",
                       key_prefix, db_result_size(found), id);
    }
    db_result_free(found);
    return rc;
}

int cluster_mute(int64_t *decision, struct db *db, const char *id, bool muted, const char *by,
                 struct error *err)
{
    if (db_int(db, "SELECT muted = ? FROM clusters WHERE id = ?", muted, id))
        return error_set(err, ERR_CONFLICT, "%s is %s muted", id, muted ? "already" : "not");
    struct snapshot before = take_snapshot(db, id, NULL);
    cluster_set_muted(db, id, muted);
    *decision = conclude(db, before, id, muted ? "muted" : "unmuted", json_pack("{s:s}", "by", by));
    return 0;
}

void cluster_absorb(struct db *db, const char *from, const char *into)
{
    cluster_make_alias(db, from, into);
    signatures_follow_homes(db, from);
    cluster_pass_on_unhunted(db, from);
    int64_t id = events_append(db, project_of(db, into), into, "merged",
                               json_pack("{s:s,s:s,s:s}", "from", from, "into", into, "by", "recluster"));
    db_exec(db, "INSERT INTO decisions (event_id, clusters, signatures, final) VALUES (?, '[]', '[]', 1)",
            id);
}

void decisions_make_final(struct db *db, const json_t *cluster_ids)
{
    db_exec(
        db,
        "UPDATE decisions SET final = 1 WHERE undone_by IS NULL AND NOT final AND EXISTS (SELECT 1 FROM"
        " json_each(decisions.clusters) CROSS JOIN clusters c ON c.id = value ->> 'id' WHERE +c.current_id IN"
        " (SELECT current_id FROM json_each(?) CROSS JOIN clusters ON clusters.id = value))",
        cluster_ids);
}

struct decision {
    struct snapshot before;
    bool undone, final;
    const char *kind, *cluster_id;
    int64_t project_id;
};

static int check_undoable(struct db *db, const struct decision *decision, int64_t id, struct error *err)
{
    if (decision->undone)
        return error_set(err, ERR_CONFLICT, "decision %" PRId64 " is already undone", id);
    if (decision->final)
        return error_set(err, ERR_CONFLICT,
                         "decision %" PRId64
                         " cannot be undone, since `heisen recluster` has joined signatures of its"
                         " clusters; use split, merge or mute instead",
                         id);
    int64_t later =
        db_int(db,
               "SELECT max(d.event_id) FROM decisions d, json_each(d.clusters) c WHERE d.event_id > ?"
               " AND d.undone_by IS NULL AND c.value ->> 'id' IN (SELECT value ->> 'id' FROM json_each(?))",
               id, decision->before.clusters);
    if (!later)
        return 0;
    char *deed = db_text(
        db,
        "SELECT CASE kind WHEN 'merged' THEN printf('merged %s into %s', detail ->> 'from', detail ->> 'into')"
        " WHEN 'split' THEN printf('split %s off %s', detail ->> 'into', detail ->> 'from')"
        " ELSE kind || ' ' || cluster_id END FROM events WHERE id = ?",
        later);
    error_set(err, ERR_CONFLICT, "undo decision %" PRId64 " first, which %s: it changed the same clusters",
              later, deed);
    g_free(deed);
    return -1;
}

int decision_undo(int64_t *undoing, struct db *db, int64_t id, const char *scope, const char *by,
                  struct error *err)
{
    struct db_result *row = db_query(
        db,
        "SELECT d.clusters, d.signatures, d.undone_by, d.final, e.kind, e.cluster_id, e.project_id FROM decisions d"
        " JOIN events e ON e.id = d.event_id JOIN projects p ON p.id = e.project_id"
        " WHERE e.id = ?1 AND (?2 IS NULL OR p.name = ?2)",
        id, scope);
    struct decision found;
    int rc = db_next(row, &found.before.clusters, &found.before.signatures, &found.undone, &found.final,
                     &found.kind, &found.cluster_id, &found.project_id)
                 ? check_undoable(db, &found, id, err)
                 : error_set(err, ERR_NOT_FOUND, "there is no decision %" PRId64, id);
    if (rc == 0) {
        clusters_restore(db, found.before.clusters);
        JSON_EACH (signature, found.before.signatures)
            signature_move_home(db, json_get_int(signature, "id", 0),
                                json_get_text(signature, "home_id", NULL));
        follow_homes(db, found.before.clusters);
        *undoing = events_append(
            db, found.project_id, found.cluster_id, "undone",
            json_pack("{s:I,s:s,s:s}", "decision", (json_int_t)id, "kind", found.kind, "by", by));
        db_exec(db, "UPDATE decisions SET undone_by = ? WHERE event_id = ?", *undoing, id);
    }
    db_result_free(row);
    return rc;
}
