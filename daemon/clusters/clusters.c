#include "daemon/clusters/clusters.h"

#include <string.h>

#include "daemon/common/app/events.h"

enum { CLUSTER_ID_DIGITS = 10, SEARCHED_EXCERPT_CHARS = 2000 };

/* An empty cluster, with an id made from key. Free the id with g_free(). */
static char *cluster_create(struct db *db, int64_t project_id, const char *key)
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

int64_t signature_intern(struct db *db, int64_t project_id, const struct failure *failure, int64_t seen_at)
{
    int64_t id =
        db_int(db, "SELECT id FROM signatures WHERE project_id = ? AND key = ?", project_id, failure->key);
    if (id)
        return id;
    char *cluster_id = cluster_create(db, project_id, failure->key);
    id = db_insert(db,
                   "INSERT INTO signatures (project_id, key, home_id, cluster_id, kind, line, fields, files,"
                   " infrastructure, weak, first_seen)"
                   " VALUES (?, ?, ?3, ?3, ?, ?, coalesce(?, '{}'), coalesce(?, '[]'), ?, ?, ?)",
                   project_id, failure->key, cluster_id, failure->kind, failure->line, failure->fields,
                   failure->files, failure->infrastructure, failure->weak, seen_at);
    db_exec(
        db,
        "INSERT INTO signature_words (rowid, text)"
        " VALUES (?, printf('%s %s %s %s', ?, ?, (SELECT group_concat(atom, ' ') FROM json_tree(?)), substr(?, 1, ?)))",
        id, failure->line, failure->test, failure->fields, failure->excerpt, SEARCHED_EXCERPT_CHARS);
    events_append(db, project_id, cluster_id, "cluster-created",
                  json_pack("{s:s}", "signature", failure->line));
    g_free(cluster_id);
    return id;
}

char *signature_cluster(struct db *db, const char *project, const char *key)
{
    return db_text(db,
                   "SELECT s.cluster_id FROM projects p JOIN signatures s ON s.project_id = p.id"
                   " WHERE p.name = ? AND s.key = ?",
                   project, key);
}

void signature_move_home(struct db *db, int64_t signature_id, const char *home_id)
{
    char *old = db_text(db, "SELECT home_id FROM signatures WHERE id = ?", signature_id);
    if (old && g_strcmp0(old, home_id) != 0) {
        db_exec(db, "UPDATE clusters SET heir_id = nullif(?2, id) WHERE id = ?1 OR heir_id = ?1", old,
                home_id);
        db_exec(db, "UPDATE signatures SET home_id = ? WHERE id = ?", home_id, signature_id);
    }
    g_free(old);
}

void cluster_pass_on_unhunted(struct db *db, const char *id)
{
    json_t *stray =
        db_row(db,
               "SELECT f.id, s.cluster_id FROM clusters c JOIN failures f ON f.id = c.unhunted_failure_id"
               " JOIN signatures s ON s.id = f.signature_id WHERE c.id = ?1 AND s.cluster_id <> ?1",
               id);
    if (!stray)
        return;
    db_exec(db, "UPDATE clusters SET unhunted_failure_id = NULL WHERE id = ?", id);
    db_exec(db,
            "UPDATE clusters SET unhunted_failure_id = max(coalesce(unhunted_failure_id, 0), ?) WHERE id = ?",
            json_get_int(stray, "id", 0), json_get_text(stray, "cluster_id", NULL));
    json_decref(stray);
}

int cluster_find(json_t **out, struct db *db, const char *prefix, const char *scope, struct error *err)
{
    json_t *found =
        db_rows(db,
                "SELECT DISTINCT today.id, p.name AS project, p.id AS project_id,"
                " today.muted AS \"muted:bool\" FROM clusters c"
                " JOIN clusters today ON today.id = c.current_id JOIN projects p ON p.id = c.project_id"
                " WHERE c.id >= lower(?1) AND c.id < lower(?1) || 'g' AND (?2 IS NULL OR p.name = ?2)"
                " LIMIT 2",
                prefix, scope);
    int rc = 0;
    if (json_array_size(found) == 1)
        *out = json_incref(json_array_get(found, 0));
    else if (json_array_size(found) == 0)
        rc = error_set(err, ERR_NOT_FOUND, "there is no cluster '%s'; `heisen list` shows them", prefix);
    else
        rc = error_set(err, ERR_INPUT, "'%s' could be %s or %s: give more of the id", prefix,
                       json_get_text(json_array_get(found, 0), "id", ""),
                       json_get_text(json_array_get(found, 1), "id", ""));
    json_decref(found);
    return rc;
}

void signatures_index_again(struct db *db)
{
    db_exec(db, "INSERT INTO signature_words (signature_words) VALUES ('delete-all')");
    db_exec(
        db,
        "INSERT INTO signature_words (rowid, text) SELECT s.id, printf('%s %s %s %s', s.line, t.name,"
        " (SELECT group_concat(atom, ' ') FROM json_tree(s.fields)), substr(unzstd(e.excerpt), 1, ?))"
        " FROM signatures s LEFT JOIN failures f ON f.id = (SELECT min(id) FROM failures WHERE signature_id = s.id)"
        " LEFT JOIN evidence e ON e.id = f.evidence_id LEFT JOIN tests t ON t.id = coalesce(f.test_id, s.main_test_id)",
        SEARCHED_EXCERPT_CHARS);
}
