#include "daemon/upkeep/scrub.h"

#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "core/issue/body.h"
#include "core/signature/redact.h"
#include "daemon/clusters/failures.h"
#include "daemon/clusters/signatures.h"
#include "daemon/clusters/test_ids.h"
#include "daemon/common/app/events.h"
#include "daemon/common/store/compress.h"
#include "daemon/common/store/owner.h"
#include "daemon/hunts/hunts.h"
#include "daemon/hunts/nights.h"
#include "daemon/hunts/observations.h"
#include "daemon/intake/reports/repeats.h"
#include "daemon/intake/reports/reports.h"
#include "daemon/intake/sources/source.h"
#include "daemon/upkeep/recluster.h"

enum { CLAIM_PAUSE_US = 100000 };

/* Each of these gives the clean form of a column's value. Free it with g_free(). */
typedef char *cleaner(const char *value, char *const *known);

static void redact_string(GString *text, const void *known)
{
    char *clean = redact_with_known(text->str, known);
    g_string_assign(text, clean);
    g_free(clean);
}

/* Takes both. What has not changed keeps its spelling, since some JSON is compared as text. */
static char *json_if_changed(const char *text, json_t *old, json_t *new)
{
    char *result = !old || json_equal(old, new) ? g_strdup(text) : json_canonical(new);
    json_decref(old);
    json_decref(new);
    return result;
}

static char *clean_json(const char *text, char *const *known)
{
    json_t *old = json_loads(text, JSON_DECODE_ANY, NULL);
    return json_if_changed(text, old, json_rewrite(old, redact_string, known));
}

/* Its recipe must still be good for a replay. */
static char *clean_belief(const char *text, char *const *known)
{
    json_t *old = json_loads(text, 0, NULL), *new = json_rewrite(old, redact_string, known);
    if (json_is_object(json_object_get(old, "recipe")))
        json_object_set_new(new, "recipe", secrets_withhold(json_object_get(old, "recipe")));
    return json_if_changed(text, old, new);
}

static void replace_name(GString *text, const void *names)
{
    g_string_replace(text, ((const char *const *)names)[0], ((const char *const *)names)[1], 0);
}

/* Workers need the operator's commands as they are, so only what a report supplied is cleaned. */
static char *clean_spec(const char *text, char *const *known)
{
    json_t *old = json_loads(text, 0, NULL);
    const char *name = json_get_text(old, "test_name", "");
    char *clean = redact_secrets(name);
    json_t *new = strcmp(name, clean) ? json_rewrite(old, replace_name, (const char *[]){name, clean})
                                      : json_incref(old);
    g_free(clean);
    return json_if_changed(text, old, new);
}

static const struct column {
    const char *table, *name;
    cleaner *clean;
} columns[] = {
    {"observations", "message", redact_with_known}, {"workers", "fault", redact_with_known},
    {"pools", "problem", redact_with_known},        {"issues", "written", body_redact},
    {"issues", "problem", redact_with_known},       {"issue_news", "text", body_redact},
    {"trackers", "problem", redact_with_known},     {"trackers", "shortfalls", clean_json},
};

struct cleaning {
    cleaner *clean;
    char *const *known;
};

static char *clean_value(const char *value, const void *context)
{
    const struct cleaning *cleaning = context;
    return cleaning->clean(value, cleaning->known);
}

static void scrub_columns(struct db *db, char *const *known)
{
    struct db_filter text = {clean_value, &(struct cleaning){redact_with_known, known}};
    struct db_filter json = {clean_value, &(struct cleaning){clean_json, known}};
    signatures_scrub(db, &text, &json);
    failures_scrub(db, &text, &json);
    repeats_scrub(db, &text, &json);
    reports_scrub(db, &text);
    events_scrub(db, &json);
    hunts_scrub(db, &text, &(struct db_filter){clean_value, &(struct cleaning){clean_belief, known}},
                &(struct db_filter){clean_value, &(struct cleaning){clean_spec, known}});
    nights_scrub(db, &text);
    sources_scrub(db, &text);
    for (const struct column *column = columns; column < columns + G_N_ELEMENTS(columns); column++)
        db_filter_column(db, column->table, column->name,
                         &(struct db_filter){clean_value, &(struct cleaning){column->clean, known}});
}

/* The clean text, compressed; NULL if it has no secret, or is no text. Takes packed. */
static GBytes *clean_packed(int64_t *size, GBytes *packed, char *const *known)
{
    GBytes *content =
        packed ? decompress_bytes(g_bytes_get_data(packed, NULL), g_bytes_get_size(packed), G_MAXINT32)
               : NULL;
    size_t length = 0;
    const char *data = content ? g_bytes_get_data(content, &length) : NULL;
    char *text = length && g_utf8_validate_len(data, length, NULL) ? g_strndup(data, length) : NULL;
    char *clean = text ? redact_with_known(text, known) : NULL;
    *size = clean ? (int64_t)strlen(clean) : 0;
    GBytes *result = clean && strcmp(text, clean) != 0 ? compress_bytes(clean, *size) : NULL;
    g_free(clean);
    g_free(text);
    g_bytes_unref(content);
    g_bytes_unref(packed);
    return result;
}

static void scrub_packed(struct db *db, char *const *known)
{
    int64_t size;
    for (int64_t id = 0; (id = db_int(db, "SELECT min(id) FROM evidence WHERE id > ?", id));) {
        GBytes *clean =
            clean_packed(&size, db_bytes(db, "SELECT excerpt FROM evidence WHERE id = ?", id), known);
        if (clean)
            evidence_set_excerpt(db, id, clean);
        g_bytes_unref(clean);
    }
    for (int64_t id = 0; (id = db_int(db, "SELECT min(id) FROM run_files WHERE id > ?", id));) {
        GBytes *clean =
            clean_packed(&size, db_bytes(db, "SELECT content FROM run_files WHERE id = ?", id), known);
        if (clean)
            run_file_replace(db, id, clean, size);
        g_bytes_unref(clean);
    }
}

/* Tests that differed only in a secret keep their histories apart, under numbered names. */
static void scrub_tests(struct db *db)
{
    for (int64_t id = 0; (id = db_int(db, "SELECT min(id) FROM tests WHERE id > ?", id));) {
        char *name = db_text(db, "SELECT name FROM tests WHERE id = ?", id),
             *clean = redact_secrets(name ? name : "");
        char *numbered = g_strdup_printf("%s (%" G_GINT64_FORMAT ")", clean, id);
        if (name && strcmp(name, clean) != 0 && !test_id_rename(db, id, clean))
            test_id_rename(db, id, numbered);
        g_free(numbered);
        g_free(clean);
        g_free(name);
    }
}

/* Empty unless the text holds a secret. */
static char *mark_secret(const char *text, const void *known)
{
    char *clean = redact_with_known(text, known);
    bool holds = strcmp(text, clean) != 0;
    g_free(clean);
    return g_strdup(holds ? SECRET_MASK : "");
}

/* A signature may hold a secret in a form that only its evidence gives away: cut short, or without its option. */
static int list_suspects(json_t **ids, struct store *store, char *const *known, struct error *err)
{
    struct db *db = store_read(store);
    db_set_filter(db, &(struct db_filter){mark_secret, known});
    *ids = db_column(
        db,
        "SELECT f.signature_id FROM failures f JOIN evidence e ON e.id = f.evidence_id"
        " LEFT JOIN tests t ON t.id = f.test_id WHERE filtered(unzstd(e.excerpt)) <> '' OR filtered(t.name) <> ''"
        " UNION SELECT s.id FROM signatures s, json_tree(s.fields) WHERE type = 'text' AND filtered(atom) <> '' ORDER BY 1");
    db_set_filter(db, NULL);
    return store_end(store, db, 0, err);
}

/* For a signature whose evidence is gone, or no longer gives a failure. */
static void rekey_from_fields(struct db *db, int64_t id, char *const *known)
{
    struct db_result *row = db_query(db, "SELECT kind, fields FROM signatures WHERE id = ?", id);
    const char *kind;
    json_t *fields;
    if (db_next(row, &kind, &fields)) {
        json_t *clean = json_rewrite(fields, redact_string, known);
        char *key = failure_key(kind, clean);
        if (!json_equal(clean, fields))
            signature_set_key(db, id, key);
        g_free(key);
        json_decref(clean);
    }
    db_result_free(row);
}

/* Gives a signature the key that its failure has today, so that the failure still finds its cluster. */
static int rekey(struct app *app, int64_t id, char *const *known, struct error *err)
{
    struct db *db = store_read(app->store);
    char *home = db_text(db, "SELECT home_id FROM signatures WHERE id = ?", id);
    json_t *changes = json_array();
    json_t *ids = json_pack("[I]", (json_int_t)id);
    struct recluster_run run = {app, .stopping = &app->stopping, .changes = changes};
    int rc = store_end(app->store, db, 0, err) < 0 ? -1 : recluster_some(&run, ids, err);
    json_decref(ids);
    db = store_write(app->store);
    rekey_from_fields(db, id, known);
    if (json_array_size(changes))
        events_set_first_signature(
            db, home, json_get_text(json_array_get(changes, json_array_size(changes) - 1), "signature", ""));
    json_decref(changes);
    g_free(home);
    return store_end(app->store, db, rc, err);
}

static int scrub_rows(struct app *app, const struct config *config, struct error *err)
{
    char *const *known = secrets_known(&config->command_secrets);
    json_t *ids = NULL;
    int rc = list_suspects(&ids, app->store, known, err);
    JSON_EACH (id, ids)
        rc = rc < 0 ? rc : rekey(app, json_integer_value(id), known, err);
    json_decref(ids);
    if (rc < 0)
        return -1;
    struct db *db = store_write(app->store);
    scrub_columns(db, known);
    scrub_packed(db, known);
    scrub_tests(db);
    signatures_index_again(db);
    db_exec(db, "UPDATE scrubbing SET stage = 'file'");
    return store_end(app->store, db, 0, err);
}

/* A full disk or a long reader must not keep the database closed, so then this is left for the next start. */
static int scrub_file(struct store *store, struct error *err)
{
    if (store_rewrite(store, err) < 0) {
        log_line(LOG_WARNING, "the database's free space may still hold secrets, until it is next opened: %s",
                 err->message);
        return 0;
    }
    struct db *db = store_write(store);
    db_exec(db, "DELETE FROM scrubbing");
    return store_end(store, db, 0, err);
}

static int is_due(bool *due, struct store *store, const char *stage, struct error *err)
{
    struct db *db = store_read(store);
    *due = db_int(db, "SELECT 1 FROM scrubbing WHERE stage = coalesce(?, stage)", stage);
    return store_end(store, db, 0, err);
}

int scrub_if_due(struct app *app, struct error *err)
{
    bool due;
    int claim, rc = is_due(&due, app->store, NULL, err);
    if (rc < 0 || !due)
        return rc;
    while (owner_claim(&claim, app->store, OWNER_SCRUB, err) < 0) {
        if (err->code != ERR_CONFLICT)
            return -1;
        g_usleep(CLAIM_PAUSE_US);
    }
    struct config *config = app_config(app);
    if (is_due(&due, app->store, "rows", err) < 0 || (due && scrub_rows(app, config, err) < 0) ||
        is_due(&due, app->store, "file", err) < 0 || (due && scrub_file(app->store, err) < 0))
        rc = error_wrap(err, "cannot remove secrets from what is stored");
    config_unref(config);
    close(claim);
    return rc;
}
