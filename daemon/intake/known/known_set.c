#include "daemon/intake/known/known_set.h"

#include <string.h>

#include "base/record.h"
#include "core/issue/known_matcher.h"
#include "core/issue/log_lines.h"
#include "daemon/intake/known/known_table.h"

struct known {
    int64_t id;
    struct known_matcher *matcher;
    bool excludes_console;
    bool in_excerpt, in_text; /* where it has matched */
    GPtrArray *keys;          /* of the signatures that it has matched */
};

struct known_set {
    struct db_result *rows;   /* compiled on first use, since most reports have no failure to try them on */
    GArray *rules;            /* struct known */
    enum known_source source; /* of the text being read */
};

enum known_source known_source_of(const char *file, bool has_passes)
{
    if (has_passes ||
        (file && g_regex_match_simple("\\.(xml|trx)(\\.gz|\\.zst)?$", file, G_REGEX_CASELESS, 0)))
        return KNOWN_RESULT_FILE;
    /* Helix calls it console.ID.log; Jenkins's consoleText is a build's log. */
    return file && g_regex_match_simple("\\bconsole\\b[^/]*$", file, G_REGEX_CASELESS, 0) ? KNOWN_CONSOLE_LOG
                                                                                          : KNOWN_BUILD_LOG;
}

static void compile(struct known_set *set)
{
    struct known known = {0};
    const json_t *rule;
    while (db_next(set->rows, &known.id, &rule)) {
        struct error checked_on_import;
        if (known_matcher_new(&known.matcher, rule, &checked_on_import) < 0)
            continue;
        known.excludes_console = json_get_bool(rule, "exclude_console_log");
        known.keys = g_ptr_array_new_with_free_func(g_free);
        g_array_append_val(set->rules, known);
    }
}

int known_set_load(struct known_set **out, struct store *store, const char *project, bool only_new,
                   struct error *err)
{
    struct db *db = store_read(store);
    struct db_result *rows =
        db_query(db,
                 "SELECT k.id, k.rule FROM projects p JOIN known_issues k ON k.project_id = p.id"
                 " WHERE p.name = ? AND NOT (? AND k.applied)",
                 project, only_new);
    int rc = store_end(store, db, 0, err);
    *out = NULL;
    if (rc == 0 && db_result_size(rows)) {
        *out = g_new(struct known_set, 1);
        **out = (struct known_set){g_steal_pointer(&rows), g_array_new(FALSE, FALSE, sizeof(struct known))};
    }
    db_result_free(rows);
    return rc;
}

static bool applies(const struct known *known, enum known_source source)
{
    return !known->excludes_console || source != KNOWN_CONSOLE_LOG;
}

void known_set_try_excerpt(struct known_set *set, const char *key, const char *excerpt,
                           enum known_source source)
{
    compile(set);
    ARRAY_EACH (struct known, known, set->rules) {
        if (applies(known, source) &&
            (source == KNOWN_RESULT_FILE ? known_matches_result : known_matches_log)(known->matcher,
                                                                                     excerpt)) {
            known->in_excerpt = true;
            g_ptr_array_add(known->keys, g_strdup(key));
        }
    }
}

static void try_line(void *data, int64_t number, const char *line, size_t size)
{
    struct known_set *set = data;
    ARRAY_EACH (struct known, known, set->rules) {
        if (number == 0)
            known_matcher_reset(known->matcher);
        if (!known->in_excerpt && !known->in_text && applies(known, set->source))
            known->in_text = known_matcher_line(known->matcher, line, size);
    }
}

/* The key that all the failures share, or NULL. A match outside their excerpts counts only then, since giving it to
 * the wrong failure would hide a bug. */
static const char *only_key(const struct report *report)
{
    const char *key = NULL;
    for (guint i = 0; i < report->failures->len; i++) {
        const struct failure *failure = report->failures->pdata[i];
        if (key && strcmp(key, failure->key) != 0)
            return NULL;
        key = failure->key;
    }
    return key;
}

int known_set_try_report(struct known_set *set, const struct report *report, const char *file, FILE *input,
                         struct error *err)
{
    if (!set)
        return 0;
    set->source = known_source_of(file, report->tests > report->failed);
    for (guint i = 0; i < report->failures->len; i++) {
        const struct failure *failure = report->failures->pdata[i];
        known_set_try_excerpt(set, failure->key, failure->excerpt, set->source);
    }
    const char *key = only_key(report);
    if (!key || !input)
        return 0;
    int rc = log_lines_read(input, try_line, set, err);
    ARRAY_EACH (struct known, known, set->rules)
        if (known->in_text)
            g_ptr_array_add(known->keys, g_strdup(key));
    return rc;
}

void known_set_store(struct db *db, const struct known_set *set)
{
    if (!set)
        return;
    ARRAY_EACH (struct known, known, set->rules)
        for (guint i = 0; i < known->keys->len; i++)
            known_match_add(db, known->id, known->keys->pdata[i]);
}

void known_set_free(struct known_set *set)
{
    if (!set)
        return;
    ARRAY_EACH (struct known, known, set->rules) {
        known_matcher_free(known->matcher);
        g_ptr_array_unref(known->keys);
    }
    g_array_unref(set->rules);
    db_result_free(set->rows);
    g_free(set);
}
