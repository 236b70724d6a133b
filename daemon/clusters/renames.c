#include "daemon/clusters/renames.h"

#include <string.h>

#include "core/signature/likeness.h"

enum { MAX_COMPARISONS = 2000 };

struct form *form_read(struct db *db, int64_t signature_id)
{
    struct form *form = g_new0(struct form, 1);
    form->id = signature_id;
    form->storage =
        db_query(db,
                 "SELECT cluster_id, kind, line, (SELECT t.function_path FROM tallies y"
                 "  CROSS JOIN tests t ON t.id = y.value WHERE y.signature_id = s.id AND y.facet = 'test'"
                 "  ORDER BY y.failures + y.rerun_failures DESC, t.id LIMIT 1), fields, files"
                 " FROM signatures s WHERE id = ? AND NOT infrastructure",
                 signature_id);
    if (!db_next(form->storage, &form->cluster_id, &form->kind, &form->line, &form->test, &form->fields,
                 &form->files))
        g_clear_pointer(&form, form_free);
    return form;
}

void form_free(void *form)
{
    if (form)
        db_result_free(((struct form *)form)->storage);
    g_free(form);
}

/* Runners name one test with more or less of its package or folder. */
static bool share_a_test(struct db *db, const struct form *one, const struct form *other)
{
    return !one->test || !other->test || g_str_has_suffix(one->test, other->test) ||
           g_str_has_suffix(other->test, one->test) ||
           db_int(db,
                  "SELECT 1 FROM tallies a CROSS JOIN tallies b ON b.signature_id = ? AND b.facet = 'test'"
                  " AND b.value = a.value WHERE a.signature_id = ? AND a.facet = 'test'",
                  one->id, other->id);
}

/* The two are apart now, so an earlier merge or split between them shows what a person decided. */
static bool were_parted(struct db *db, const struct form *one, const struct form *other)
{
    return db_int(
        db,
        "WITH pair AS (SELECT cluster_id FROM signatures WHERE id IN (?, ?))"
        " SELECT 1 FROM pair CROSS JOIN clusters c ON c.current_id = pair.cluster_id"
        " CROSS JOIN events e ON e.cluster_id = c.id CROSS JOIN clusters a ON a.id = e.detail ->> 'from'"
        " CROSS JOIN clusters b ON b.id = e.detail ->> 'into' WHERE e.kind IN ('merged', 'split')"
        " AND a.current_id <> b.current_id AND +a.current_id IN pair AND +b.current_id IN pair",
        one->id, other->id);
}

/* The rest of a test's path is no part of a signature, so it may have changed at any other commit. */
static json_t *last_part(const char *path)
{
    const char *end = path + strlen(path) - 1, *dot = memrchr(path, '.', (size_t)(end - path));
    return json_stringn(dot + 1, (size_t)(end - dot - 1));
}

bool renames_may_link(struct form_fields *out, struct db *db, const struct form *one,
                      const struct form *other)
{
    if (!g_str_equal(one->kind, other->kind) || !likeness_is_close(one->fields, other->fields))
        return false;
    *out = (struct form_fields){json_copy(one->fields), json_copy(other->fields)};
    if (!json_object_get(one->fields, "test") && !share_a_test(db, one, other)) {
        json_object_set_new(out->one, "test", last_part(one->test));
        json_object_set_new(out->other, "test", last_part(other->test));
    }
    if (likeness_is_close(out->one, out->other) && !were_parted(db, one, other))
        return true;
    form_fields_clear(out);
    return false;
}

void form_fields_clear(struct form_fields *fields)
{
    json_decref(fields->one);
    json_decref(fields->other);
}

bool renames_may_have_issue(struct db *db, const char *cluster_id)
{
    struct db_result *pairs = db_query(
        db,
        "SELECT own.id, s.id FROM issues i CROSS JOIN clusters c ON c.id = i.cluster_id"
        " CROSS JOIN signatures s ON s.cluster_id = c.current_id CROSS JOIN signatures own ON own.cluster_id = ?"
        " WHERE s.project_id = own.project_id AND s.kind = own.kind AND i.state = 'open' ORDER BY i.id DESC LIMIT ?",
        cluster_id, MAX_COMPARISONS);
    bool found = false;
    for (int64_t own_id, other_id; !found && db_next(pairs, &own_id, &other_id);) {
        struct form *own = form_read(db, own_id), *other = form_read(db, other_id);
        struct form_fields fields;
        found = own && other && renames_may_link(&fields, db, own, other);
        if (found)
            form_fields_clear(&fields);
        form_free(other);
        form_free(own);
    }
    db_result_free(pairs);
    return found;
}

json_t *renames_notes(struct db *db, const char *cluster_id)
{
    return db_column(
        db,
        "SELECT e.detail ->> 'note' FROM clusters c CROSS JOIN events e ON e.cluster_id = c.id"
        " CROSS JOIN clusters a ON a.id = e.detail ->> 'from' WHERE c.current_id = ?1"
        " AND e.kind = 'merged' AND e.detail ->> 'note' NOTNULL AND +a.current_id = ?1 ORDER BY e.id",
        cluster_id);
}
