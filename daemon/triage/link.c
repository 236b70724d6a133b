#include "daemon/triage/link.h"

#include <inttypes.h>
#include <string.h>

#include "daemon/triage/follow.h"
#include "daemon/triage/ledger.h"
#include "daemon/triage/merges.h"

static int read_named(json_t **issue, struct round *round, const char *name, struct error *err)
{
    bool is_url = g_uri_peek_scheme(name);
    char *plain = is_url ? g_strndup(name, strcspn(name, "?#")) : g_strdup(name + (*name == '#'));
    char *digits = is_url ? g_path_get_basename(plain) : g_strdup(plain);
    gint64 number;
    int rc = 0;
    if (!g_ascii_string_to_signed(digits, 10, 1, INT32_MAX, &number, NULL))
        rc = error_set(err, ERR_USAGE, "expected an issue's number or URL, found '%s'", name);
    else if (tracker_read(issue, round->tracker, number, err) < 0)
        rc = error_wrap(err, "issue #%" PRId64, (int64_t)number);
    else if (is_url && g_ascii_strncasecmp(plain, json_get_text(*issue, "url", ""),
                                           strlen(json_get_text(*issue, "url", ""))) != 0)
        rc = error_set(err, ERR_INPUT, "that is not in the project's repository, whose #%" PRId64 " is %s",
                       (int64_t)number, json_get_text(*issue, "url", ""));
    g_free(digits);
    g_free(plain);
    return rc;
}

/* An open issue that heisen filed is closed as a duplicate; the others are only forgotten. */
static json_t *replace(struct db *db, struct round *round, const char *cluster_id, const json_t *issue)
{
    json_t *earlier = db_rows(db, LEDGER_ROWS " AND c.current_id = ?3 AND i.number <> ?4", round->project_id,
                              round->address, cluster_id, json_get_int(issue, "number", 0));
    int64_t decision, id = merges_join(&decision, db, round, cluster_id, "linked", issue);
    db_exec(db, "UPDATE issues SET kept_id = NULL WHERE id = ?", id);
    db_exec(
        db,
        "DELETE FROM issues WHERE tracker <> ? AND cluster_id IN (SELECT id FROM clusters WHERE current_id = ?)",
        round->address, cluster_id);
    JSON_EACH (row, earlier)
        if (strcmp(json_get_text(row, "state", ""), "open") == 0 &&
            strcmp(json_get_text(row, "origin", ""), "filed") == 0)
            merges_supersede(db, row, id);
        else if (strcmp(json_get_text(row, "state", ""), "duplicate") != 0)
            db_exec(db, "DELETE FROM issues WHERE id = ?", json_get_int(row, "id", 0));
    json_decref(earlier);
    return ledger_find(db, round, json_get_int(issue, "number", 0));
}

int link_issue(struct round *round, const char *cluster_id, const char *name, struct error *err)
{
    json_t *issue = NULL, *row = NULL;
    int rc = read_named(&issue, round, name, err);
    if (rc == 0) {
        struct db *db = store_write(round->app->store);
        row = replace(db, round, cluster_id, issue);
        rc = store_end(round->app->store, db, 0, err);
    }
    if (rc == 0) {
        round_note(round, "link", row, NULL);
        rc = follow_hear(round, row, issue, err);
    }
    json_decref(row);
    json_decref(issue);
    return rc;
}
