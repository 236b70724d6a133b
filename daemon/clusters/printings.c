#include "daemon/clusters/printings.h"

#include <string.h>

#include "core/signature/normalise.h"
#include "daemon/clusters/lookalikes.h"
#include "daemon/clusters/signatures.h"

enum { MAX_CANDIDATES = 50, MAX_CUT_BYTES = 200, MAX_DRIFT_LINES = 60 };

/* A line of a wrapped statement ends in one of these. */
static const char wrap_ends[] = "([{,";

/* The field that some printings of a kind lack or cut short, and one that all have and that few bugs share. */
static const struct detail {
    const char *kind, *field, *anchor;
    bool cut;
} details[] = {
    {"c-assert", "function", "expression"},
    {"ubsan", "frames", "file"},
    {"panic", "frames", "file"},
    {"python-exception", "statement", "frames", true},
};

static const struct detail *detail_of(const char *kind)
{
    for (size_t i = 0; i < G_N_ELEMENTS(details); i++)
        if (strcmp(details[i].kind, kind) == 0)
            return &details[i];
    return NULL;
}

static bool is_brief(const struct detail *detail, const json_t *fields)
{
    const char *text = json_get_text(fields, detail->field, "");
    return detail->cut ? *text && strchr(wrap_ends, text[strlen(text) - 1])
                       : !json_object_get(fields, detail->field);
}

/* The fields of each briefer printing. The caller owns the array. */
static json_t *briefer_printings(const struct detail *detail, json_t *fields)
{
    json_t *printings = json_array();
    const char *text = json_get_text(fields, detail->field, "");
    if (!detail->cut && json_object_get(fields, detail->field)) {
        json_array_append_new(printings, json_copy(fields));
        json_object_del(json_array_get(printings, 0), detail->field);
    }
    for (size_t size = 1; detail->cut && size < strnlen(text, MAX_CUT_BYTES); size++)
        if (strchr(wrap_ends, text[size - 1])) {
            json_t *brief = json_copy(fields);
            json_object_set_new(brief, detail->field, json_stringn(text, size));
            json_array_append_new(printings, brief);
        }
    return printings;
}

static bool is_briefer(const struct detail *detail, const json_t *brief, json_t *fields)
{
    json_t *printings = briefer_printings(detail, fields);
    bool found = false;
    JSON_EACH (printing, printings)
        found = found || json_equal(printing, brief);
    json_decref(printings);
    return found;
}

/* The signature of the one cluster that has a fuller printing: 0 if none has, and -1 if several may. */
static int64_t find_fuller(struct db *db, int64_t project_id, const struct detail *detail,
                           const json_t *brief)
{
    const json_t *anchor = json_object_get(brief, detail->anchor);
    struct db_result *rows = db_query(
        db,
        "SELECT s.id, s.cluster_id, s.fields FROM signature_words w CROSS JOIN signatures s ON s.id = w.rowid"
        " WHERE signature_words MATCH printf('\"%w\"', ?) AND s.project_id = ? AND s.kind = ? LIMIT ?",
        json_string_value(json_is_array(anchor) ? json_array_get(anchor, 0) : anchor), project_id,
        detail->kind, MAX_CANDIDATES);
    int64_t found = 0, id;
    const char *cluster, *found_cluster = NULL;
    json_t *fields;
    for (int count = 1; found >= 0 && db_next(rows, &id, &cluster, &fields); count++) {
        bool fuller = is_briefer(detail, brief, fields);
        if (count == MAX_CANDIDATES || (fuller && found && strcmp(cluster, found_cluster) != 0)) {
            found = -1;
        } else if (fuller) {
            found = id;
            found_cluster = cluster;
        }
    }
    db_result_free(rows);
    return found;
}

/* The number that follows the file's name where the excerpt gives the failure's place, or 0. A traceback gives it
 * last. */
static int64_t line_in(const char *excerpt, const char *file, bool last)
{
    enum { MAX_GAP_BYTES = 10 };
    int64_t line = 0;
    for (const char *at = excerpt; *file && (last || !line) && (at = strstr(at, file));) {
        at += strlen(file);
        size_t gap = strspn(at, "\"',:( Lline");
        if (gap && gap <= MAX_GAP_BYTES && g_ascii_isdigit(at[gap]))
            line = g_ascii_strtoll(at + gap, NULL, 10);
    }
    return line;
}

/* Whether the statement or expression is one that a file may well have many of: a call without its arguments, or a
 * single word. */
static bool says_little(const struct detail *detail, const json_t *brief)
{
    if (detail->cut)
        return !g_str_has_suffix(json_get_text(brief, detail->field, ""), ",");
    const char *expression = json_get_text(brief, "expression", NULL);
    return expression && !expression[strspn(expression, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_!")];
}

/* Whether the signature has failed where the failure has. Edits move lines, so a near one will do, unless the line is
 * all that tells the briefer printing from its neighbours. */
static bool is_at_same_place(struct db *db, int64_t signature_id, const struct failure *failure,
                             const struct detail *detail, const json_t *brief)
{
    const char *path = json_string_value(json_array_get(failure->files, 0));
    char *file = normalise_file(path ? path : "");
    int64_t own = line_in(failure->excerpt, file, detail->cut);
    bool exact = says_little(detail, brief), same = false;
    struct db_result *samples = lookalikes_samples(db, signature_id);
    for (struct kept_failure sample; !same && lookalikes_next_sample(&sample, samples);) {
        int64_t other = line_in(sample.excerpt ? sample.excerpt : "", file, detail->cut);
        same = own && other ? ABS(own - other) <= (exact ? 0 : MAX_DRIFT_LINES) : !exact;
    }
    db_result_free(samples);
    g_free(file);
    return same;
}

int64_t printings_find_other(struct db *db, int64_t project_id, const struct failure *failure)
{
    const struct detail *detail = detail_of(failure->kind);
    if (!detail || failure->weak || !json_object_get(failure->fields, detail->anchor))
        return 0;
    if (is_brief(detail, failure->fields)) {
        int64_t fuller = find_fuller(db, project_id, detail, failure->fields);
        return fuller > 0 && is_at_same_place(db, fuller, failure, detail, failure->fields) ? fuller : 0;
    }
    json_t *printings = briefer_printings(detail, failure->fields);
    int64_t found = 0;
    JSON_EACH (brief, printings) {
        char *key = failure_key(failure->kind, brief);
        int64_t id = signature_find(db, project_id, key);
        g_free(key);
        if (id && find_fuller(db, project_id, detail, brief) == 0 &&
            is_at_same_place(db, id, failure, detail, brief))
            found = id;
    }
    json_decref(printings);
    return found;
}
