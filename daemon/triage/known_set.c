#include "daemon/triage/known_set.h"

#include <string.h>

#include "core/issue/known_matcher.h"
#include "core/issue/log_lines.h"

struct known {
    int64_t id;
    struct known_matcher *matcher;
    bool excludes_console;
    bool in_excerpt, in_text;
};

struct known_set {
    json_t *rows;    /* the rules, until they are compiled: most reports have no failure to try them on */
    GArray *rules;   /* struct known */
    json_t *matches; /* [[id, key]] */
    enum known_source source; /* of the text being read */
    off_t start;
    FILE *copy;
};

#define RULE(set, i) (&g_array_index((set)->rules, struct known, i))

enum known_source known_source_of(const char *file, bool has_passes)
{
    if (has_passes ||
        (file && g_regex_match_simple("\\.(xml|trx)(\\.gz|\\.zst)?$", file, G_REGEX_CASELESS, 0)))
        return KNOWN_RESULT_FILE;
    /* Helix calls it console.ID.log; Jenkins's consoleText is a build's log. */
    return file && g_regex_match_simple("\\bconsole\\b[^/]*$", file, G_REGEX_CASELESS, 0) ? KNOWN_CONSOLE_LOG
                                                                                          : KNOWN_BUILD_LOG;
}

static struct known_set *set_new(json_t *rows)
{
    struct known_set *set = g_new(struct known_set, 1);
    *set =
        (struct known_set){json_incref(rows), g_array_new(FALSE, FALSE, sizeof(struct known)), json_array()};
    return set;
}

static void compile(struct known_set *set)
{
    JSON_EACH (row, set->rows) {
        const json_t *rule = json_object_get(row, "rule");
        struct known known = {json_get_int(row, "id", 0),
                              .excludes_console = json_get_bool(rule, "exclude_console_log")};
        struct error checked_on_import;
        if (known_matcher_new(&known.matcher, rule, &checked_on_import) == 0)
            g_array_append_val(set->rules, known);
    }
    json_array_clear(set->rows);
}

int known_set_load(struct known_set **out, struct store *store, const char *project, bool only_new,
                   struct error *err)
{
    struct db *db = store_read(store);
    json_t *rows = db_rows(
        db,
        "SELECT k.id, k.rule AS \"rule:json\" FROM projects p JOIN known_issues k ON k.project_id = p.id"
        " WHERE p.name = ? AND NOT (? AND k.applied)",
        project, only_new);
    int rc = store_end(store, db, 0, err);
    if (rc == 0)
        *out = json_array_size(rows) ? set_new(rows) : NULL;
    json_decref(rows);
    return rc;
}

static bool applies(const struct known *known, enum known_source source)
{
    return !known->excludes_console || source != KNOWN_CONSOLE_LOG;
}

static void add_match(struct known_set *set, const struct known *known, const char *key)
{
    json_array_append_new(set->matches, json_pack("[I,s]", (json_int_t)known->id, key));
}

void known_set_try_excerpt(struct known_set *set, const char *key, const char *excerpt,
                           enum known_source source)
{
    compile(set);
    for (guint i = 0; i < set->rules->len; i++) {
        struct known *known = RULE(set, i);
        if (applies(known, source) &&
            (source == KNOWN_RESULT_FILE ? known_matches_result : known_matches_log)(known->matcher,
                                                                                     excerpt)) {
            known->in_excerpt = true;
            add_match(set, known, key);
        }
    }
}

static void try_line(void *data, int64_t number, const char *line, size_t size)
{
    struct known_set *set = data;
    for (guint i = 0; i < set->rules->len; i++) {
        struct known *known = RULE(set, i);
        if (number == 0)
            known_matcher_reset(known->matcher);
        if (!known->in_excerpt && !known->in_text && applies(known, set->source))
            known->in_text = known_matcher_line(known->matcher, line, size);
    }
}

/* A match far from every failure cannot say which of several it is about, and to guess would hide a bug. */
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
    if (!key)
        return 0;
    if (fseeko(input, set->start, SEEK_SET) < 0)
        return error_from_errno(err, "cannot read it again");
    int rc = log_lines_read(input, try_line, set, err);
    for (guint i = 0; i < set->rules->len; i++)
        if (RULE(set, i)->in_text)
            add_match(set, RULE(set, i), key);
    return rc;
}

/* For a pipe, which cannot be read twice. */
static int spool(FILE **out, FILE *input, struct error *err)
{
    char buffer[BUFSIZ];
    if (!(*out = tmpfile()))
        return error_from_errno(err, "cannot make a temporary file");
    while (!feof(input) && !ferror(input) && !ferror(*out))
        fwrite(buffer, 1, fread(buffer, 1, sizeof buffer, input), *out);
    return ferror(input) || ferror(*out) || fseeko(*out, 0, SEEK_SET) < 0
               ? error_from_errno(err, "cannot copy it to a temporary file")
               : 0;
}

int known_set_watch(struct known_set **out, FILE **input, struct store *store, const char *project,
                    struct error *err)
{
    if (known_set_load(out, store, project, false, err) < 0)
        return -1;
    struct known_set *set = *out;
    if (!set)
        return 0;
    set->start = ftello(*input);
    if (set->start >= 0)
        return 0;
    set->start = 0;
    int rc = spool(&set->copy, *input, err);
    *input = set->copy;
    return rc;
}

void known_set_store(struct db *db, const struct known_set *set, int64_t project_id)
{
    if (set && json_array_size(set->matches))
        db_exec(
            db,
            "INSERT OR IGNORE INTO known_matches (known_issue_id, signature_id) SELECT k.id, s.id FROM json_each(?) m"
            " CROSS JOIN known_issues k ON k.id = m.value ->> 0"
            " CROSS JOIN signatures s ON s.project_id = ? AND s.key = m.value ->> 1",
            set->matches, project_id);
}

void known_set_free(struct known_set *set)
{
    if (!set)
        return;
    for (guint i = 0; i < set->rules->len; i++)
        known_matcher_free(RULE(set, i)->matcher);
    if (set->copy)
        fclose(set->copy);
    g_array_unref(set->rules);
    json_decref(set->rows);
    json_decref(set->matches);
    g_free(set);
}
