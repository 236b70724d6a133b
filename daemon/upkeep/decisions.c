#include "daemon/upkeep/decisions.h"

#include <inttypes.h>
#include <string.h>

#include "daemon/clusters/clusters.h"
#include "daemon/common/app/events.h"
#include "daemon/hunts/hunts.h"

/* The state of these clusters, of their aliases and of their signatures. Takes ids. */
static json_t *snapshot(struct db *db, json_t *ids)
{
    json_t *clusters = db_rows(
        db,
        "SELECT id, merged_into, muted FROM clusters WHERE current_id IN (SELECT value FROM json_each(?))",
        ids);
    json_t *signatures = db_rows(
        db, "SELECT id, home_id FROM signatures WHERE cluster_id IN (SELECT value FROM json_each(?))", ids);
    json_decref(ids);
    return json_pack("{s:o,s:o}", "clusters", clusters, "signatures", signatures);
}

static int64_t project_of(struct db *db, const char *cluster_id)
{
    return db_int(db, "SELECT project_id FROM clusters WHERE id = ?", cluster_id);
}

/* Brings the signatures of these clusters to where their homes now lead. */
static void follow_homes(struct db *db, const json_t *clusters)
{
    /* An alias that was made since a snapshot may point at a cluster that the snapshot merges again. */
    db_exec(db, "UPDATE clusters SET merged_into = next.merged_into FROM clusters next"
                " WHERE next.id = clusters.merged_into AND next.merged_into IS NOT NULL");
    db_exec(db,
            "UPDATE signatures SET cluster_id = (SELECT current_id FROM clusters WHERE id = home_id)"
            " WHERE cluster_id IN (SELECT value ->> 'id' FROM json_each(?))",
            clusters);
    JSON_EACH (cluster, clusters)
        cluster_pass_on_unhunted(db, json_get_text(cluster, "id", NULL));
    hunt_replan_all(db);
}

/* Takes before and detail. */
static int64_t conclude(struct db *db, json_t *before, const char *cluster_id, const char *kind,
                        json_t *detail)
{
    const json_t *clusters = json_object_get(before, "clusters");
    follow_homes(db, clusters);
    int64_t id = events_append(db, project_of(db, cluster_id), cluster_id, kind, detail);
    db_exec(db, "INSERT INTO decisions (event_id, clusters, signatures) VALUES (?, ?, ?)", id, clusters,
            json_object_get(before, "signatures"));
    json_decref(before);
    return id;
}

int cluster_merge(int64_t *decision, struct db *db, const char *from, const char *into, const char *by,
                  struct error *err)
{
    if (strcmp(from, into) == 0)
        return error_set(err, ERR_CONFLICT, "those are already one cluster, %s", into);
    if (project_of(db, from) != project_of(db, into))
        return error_set(err, ERR_INPUT, "%s and %s are in different projects", from, into);
    json_t *before = snapshot(db, json_pack("[s,s]", from, into));
    db_exec(db, "UPDATE clusters SET merged_into = ? WHERE current_id = ?", into, from);
    *decision = conclude(db, before, into, "merged",
                         json_pack("{s:s,s:s,s:s}", "from", from, "into", into, "by", by));
    return 0;
}

/* Parts a signature's home from the other homes in the cluster id. Each keeps its own id, to which its hunts, issue
 * and links are tied, so the side without id is the one that leaves. Returns that side's id; free it with g_free(). */
static char *part(struct db *db, const char *id, const char *home)
{
    if (strcmp(home, id) != 0) {
        db_exec(db,
                "UPDATE clusters SET merged_into = nullif(?2, id) WHERE current_id = ?1 AND id <> ?1"
                " AND ?2 IN (id, heir_id)",
                id, home);
        return g_strdup(home);
    }
    /* The one that was merged last had taken in the others, if any had. */
    char *rest = db_text(
        db,
        "SELECT s.home_id FROM signatures s LEFT JOIN"
        " (SELECT e.detail ->> 'from' AS merged, max(e.id) AS id FROM clusters c"
        "  JOIN events e ON e.cluster_id = c.id WHERE c.current_id = ?1 AND e.kind = 'merged' GROUP BY 1) e"
        " ON e.merged = s.home_id WHERE s.cluster_id = ?1 AND s.home_id <> ?1 ORDER BY e.id DESC, s.id",
        id);
    db_exec(db,
            "UPDATE clusters SET merged_into = nullif(?2, id) WHERE current_id = ?1 AND id <> ?1"
            " AND heir_id IS NOT ?1",
            id, rest);
    return rest;
}

int cluster_split(int64_t *decision, struct db *db, const char *id, const char *key_prefix, const char *by,
                  struct error *err)
{
    if (db_int(db, "SELECT count(*) FROM signatures WHERE cluster_id = ?", id) < 2)
        return error_set(
            err, ERR_INPUT,
            "%s has one signature; to tell its failures apart, add a signature rule and recluster", id);
    json_t *found = db_rows(db,
                            "SELECT home_id FROM signatures WHERE cluster_id = ?1"
                            " AND (instr(key, ?2) = 1 OR instr(home_id, ?2) = 1)",
                            id, key_prefix);
    int rc = 0;
    if (json_array_size(found) == 1) {
        json_t *before = snapshot(db, json_pack("[s]", id));
        char *into = part(db, id, json_get_text(json_array_get(found, 0), "home_id", ""));
        *decision =
            conclude(db, before, id, "split", json_pack("{s:s,s:s,s:s}", "from", id, "into", into, "by", by));
        g_free(into);
    } else {
        rc = error_set(err, ERR_INPUT, "'%s' names %zu of the signatures of %s, which `heisen show` lists",
                       key_prefix, json_array_size(found), id);
    }
    json_decref(found);
    return rc;
}

int cluster_mute(int64_t *decision, struct db *db, const char *id, bool muted, const char *by,
                 struct error *err)
{
    if (db_int(db, "SELECT muted = ? FROM clusters WHERE id = ?", muted, id))
        return error_set(err, ERR_CONFLICT, "%s is %s muted", id, muted ? "already" : "not");
    json_t *before = snapshot(db, json_pack("[s]", id));
    db_exec(db, "UPDATE clusters SET muted = ? WHERE id = ?", muted, id);
    *decision = conclude(db, before, id, muted ? "muted" : "unmuted", json_pack("{s:s}", "by", by));
    return 0;
}

void decisions_make_final(struct db *db, const char *cluster_id)
{
    db_exec(
        db,
        "UPDATE decisions SET final = 1 WHERE undone_by IS NULL AND NOT final AND EXISTS (SELECT 1 FROM"
        " json_each(decisions.clusters) CROSS JOIN clusters c ON c.id = value ->> 'id' WHERE c.current_id = ?)",
        cluster_id);
}

static int check_undoable(struct db *db, const json_t *decision, int64_t id, struct error *err)
{
    if (!decision)
        return error_set(err, ERR_NOT_FOUND, "there is no decision %" PRId64, id);
    if (json_get_bool(decision, "undone_by"))
        return error_set(err, ERR_CONFLICT, "decision %" PRId64 " is already undone", id);
    if (json_get_bool(decision, "final"))
        return error_set(err, ERR_CONFLICT,
                         "decision %" PRId64
                         " cannot be undone, since `heisen recluster` has joined signatures of its"
                         " clusters; use split, merge or mute instead",
                         id);
    int64_t later =
        db_int(db,
               "SELECT max(d.event_id) FROM decisions d, json_each(d.clusters) c WHERE d.event_id > ?"
               " AND d.undone_by IS NULL AND c.value ->> 'id' IN (SELECT value ->> 'id' FROM json_each(?))",
               id, json_object_get(decision, "clusters"));
    return later ? error_set(err, ERR_CONFLICT,
                             "undo decision %" PRId64 " first: it changed the same clusters", later)
                 : 0;
}

int decision_undo(int64_t *undoing, struct db *db, int64_t decision, const char *scope, const char *by,
                  struct error *err)
{
    json_t *found = db_row(
        db,
        "SELECT d.clusters AS \"clusters:json\", d.signatures AS \"signatures:json\", d.undone_by,"
        " d.final, e.kind, e.cluster_id, e.project_id FROM decisions d JOIN events e ON e.id = d.event_id"
        " JOIN projects p ON p.id = e.project_id WHERE e.id = ?1 AND (?2 IS NULL OR p.name = ?2)",
        decision, scope);
    int rc = check_undoable(db, found, decision, err);
    if (rc == 0) {
        const json_t *clusters = json_object_get(found, "clusters");
        db_exec(db,
                "UPDATE clusters SET merged_into = value ->> 'merged_into', muted = value ->> 'muted'"
                " FROM json_each(?) WHERE clusters.id = value ->> 'id'",
                clusters);
        JSON_EACH (signature, json_object_get(found, "signatures"))
            signature_move_home(db, json_get_int(signature, "id", 0),
                                json_get_text(signature, "home_id", NULL));
        follow_homes(db, clusters);
        *undoing = events_append(db, json_get_int(found, "project_id", 0),
                                 json_get_text(found, "cluster_id", NULL), "undone",
                                 json_pack("{s:I,s:O,s:s}", "decision", (json_int_t)decision, "kind",
                                           json_object_get(found, "kind"), "by", by));
        db_exec(db, "UPDATE decisions SET undone_by = ? WHERE event_id = ?", *undoing, decision);
    }
    json_decref(found);
    return rc;
}
