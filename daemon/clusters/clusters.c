#include "daemon/clusters/clusters.h"

#include <string.h>

char *cluster_create(struct db *db, int64_t project_id, const char *key)
{
    char *seed = db_text(db, "SELECT name || ' ' || ? FROM projects WHERE id = ?", key, project_id);
    char *id = g_strdup(seed ? seed : "");
    /* An id is hashed again if it is taken, or if a spreadsheet or YAML could read it as a number. */
    do {
        char *next = g_compute_checksum_for_string(G_CHECKSUM_SHA256, id, -1);
        g_free(id);
        id = next;
        id[CLUSTER_ID_DIGITS] = '\0';
    } while (!strpbrk(id, "abcdf") || db_int(db, "SELECT 1 FROM clusters WHERE id = ?", id));
    db_exec(db, "INSERT INTO clusters (id, project_id) VALUES (?, ?)", id, project_id);
    g_free(seed);
    return id;
}

char *signature_cluster(struct db *db, const char *project, const char *key)
{
    return db_text(db,
                   "SELECT s.cluster_id FROM projects p JOIN signatures s ON s.project_id = p.id"
                   " WHERE p.name = ? AND s.key = ?",
                   project, key);
}

int cluster_find(struct cluster_ref *out, struct db *db, const char *prefix, const char *scope,
                 struct error *err)
{
    struct db_result *found = db_query(
        db,
        "SELECT DISTINCT today.id, p.name FROM clusters c"
        " JOIN clusters today ON today.id = c.current_id JOIN projects p ON p.id = c.project_id"
        " WHERE c.id >= lower(?1) AND c.id < lower(?1) || 'g' AND (?2 IS NULL OR p.name = ?2) LIMIT 2",
        prefix, scope);
    const char *id, *other_id, *project;
    int rc = 0;
    if (!db_next(found, &id, &project)) {
        rc = error_set(err, ERR_NOT_FOUND, "there is no cluster '%s'; `heisen list` shows them", prefix);
    } else if (db_next(found, &other_id, &project)) {
        rc = error_set(err, ERR_INPUT, "'%s' could be %s or %s: give more of the id", prefix, id, other_id);
    } else {
        g_strlcpy(out->id, id, sizeof out->id);
        g_strlcpy(out->project, project, sizeof out->project);
    }
    db_result_free(found);
    return rc;
}

void cluster_set_muted(struct db *db, const char *id, bool muted)
{
    db_exec(db, "UPDATE clusters SET muted = ? WHERE id = ?", muted, id);
}

void cluster_make_alias(struct db *db, const char *id, const char *into)
{
    db_exec(db, "UPDATE clusters SET merged_into = ? WHERE current_id = ?", into, id);
}

void cluster_detach_alias(struct db *db, const char *id, const char *alias)
{
    db_exec(db,
            "UPDATE clusters SET merged_into = nullif(?2, id) WHERE current_id = ?1 AND id <> ?1"
            " AND ?2 IN (id, heir_id)",
            id, alias);
}

void cluster_detach_aliases(struct db *db, const char *id, const char *into)
{
    db_exec(db,
            "UPDATE clusters SET merged_into = nullif(?2, id) WHERE current_id = ?1 AND id <> ?1"
            " AND heir_id IS NOT ?1",
            id, into);
}

void cluster_follow(struct db *db, const char *id, const char *other)
{
    db_exec(db, "UPDATE clusters SET heir_id = nullif(?2, id) WHERE id = ?1 OR heir_id = ?1", id, other);
}

void clusters_restore(struct db *db, const json_t *rows)
{
    db_exec(db,
            "UPDATE clusters SET merged_into = value ->> 'merged_into', muted = value ->> 'muted'"
            " FROM json_each(?) WHERE clusters.id = value ->> 'id'",
            rows);
}

void clusters_flatten_aliases(struct db *db)
{
    db_exec(db, "UPDATE clusters SET merged_into = next.merged_into FROM clusters next"
                " WHERE next.id = clusters.merged_into AND next.merged_into IS NOT NULL");
}

void cluster_set_unhunted(struct db *db, int64_t failure_id)
{
    db_exec(
        db,
        "UPDATE clusters SET unhunted_failure_id = ?1 WHERE id ="
        " (SELECT s.cluster_id FROM failures f JOIN signatures s ON s.id = f.signature_id WHERE f.id = ?1)",
        failure_id);
}

void cluster_clear_unhunted(struct db *db, const char *id)
{
    db_exec(db, "UPDATE clusters SET unhunted_failure_id = NULL WHERE id = ?", id);
}

void cluster_replace_unhunted(struct db *db, const char *id, int64_t old_failure_id, int64_t failure_id)
{
    db_exec(db, "UPDATE clusters SET unhunted_failure_id = ? WHERE id = ? AND unhunted_failure_id = ?",
            failure_id, id, old_failure_id);
}

void cluster_pass_on_unhunted(struct db *db, const char *id)
{
    int64_t moved_id =
        db_int(db,
               "SELECT f.id FROM clusters c JOIN failures f ON f.id = c.unhunted_failure_id"
               " JOIN signatures s ON s.id = f.signature_id WHERE c.id = ?1 AND s.cluster_id <> ?1",
               id);
    if (!moved_id)
        return;
    cluster_clear_unhunted(db, id);
    db_exec(
        db,
        "UPDATE clusters SET unhunted_failure_id = max(coalesce(unhunted_failure_id, 0), ?1) WHERE id ="
        " (SELECT s.cluster_id FROM failures f JOIN signatures s ON s.id = f.signature_id WHERE f.id = ?1)",
        moved_id);
}
