#include "daemon/triage/merges.h"

#include <inttypes.h>
#include <string.h>

#include "daemon/triage/ledger.h"
#include "daemon/upkeep/decisions.h"

enum { LINE_BYTES = 160 };

int64_t merges_join(int64_t *decision, struct db *db, const struct round *round, const char *cluster_id,
                    const char *origin, const json_t *issue)
{
    int64_t number = json_get_int(issue, "number", 0);
    json_t *row = ledger_find(db, round, number);
    if (!row)
        return ledger_adopt(db, round, cluster_id, origin, issue);
    char by[LINE_BYTES];
    g_snprintf(by, sizeof by, "issue #%" PRId64, number);
    struct error already_one;
    cluster_merge(decision, db, cluster_id, json_get_text(row, "cluster_id", ""), by, &already_one);
    int64_t id = json_get_int(row, "id", 0);
    json_decref(row);
    return id;
}

void merges_give_way(struct db *db, const struct round *round, const json_t *row, const json_t *original)
{
    /* Having given way once, it does not undo what people have decided since. */
    if (json_get_bool(row, "kept_id") && strcmp(json_get_text(row, "state", ""), "duplicate") == 0)
        return;
    int64_t decision = 0;
    int64_t kept_id =
        merges_join(&decision, db, round, json_get_text(row, "cluster_id", ""), "linked", original);
    db_exec(db, "UPDATE issues SET kept_id = ?, decision_id = nullif(?, 0) WHERE id = ?", kept_id, decision,
            json_get_int(row, "id", 0));
}

void merges_take_back(struct db *db, const json_t *row)
{
    int64_t decision = json_get_int(row, "decision_id", 0), undoing;
    struct error too_late;
    if (decision && decision_undo(&undoing, db, decision, NULL, "the reopening of its issue", &too_late) == 0)
        db_exec(db, "UPDATE issues SET kept_id = NULL, decision_id = NULL WHERE id = ?",
                json_get_int(row, "id", 0));
}

/* The same thing can happen to an issue again, and is then news again. */
static void tell_anew(struct db *db, int64_t id, const char *what, const char *text, const char *action)
{
    char key[LINE_BYTES];
    g_snprintf(key, sizeof key, "%s-%" PRId64, what, db_int(db, "SELECT max(id) FROM events"));
    ledger_tell(db, id, key, text, action);
}

void merges_supersede(struct db *db, const json_t *row, int64_t kept_id)
{
    int64_t id = json_get_int(row, "id", 0);
    bool own = strcmp(json_get_text(row, "origin", ""), "filed") == 0;
    char text[LINE_BYTES];
    g_snprintf(text, sizeof text,
               "%s #%" PRId64 "\n\nThey are now one cluster, which heisen follows there.\n",
               own ? "Duplicate of" : "See", db_int(db, "SELECT number FROM issues WHERE id = ?", kept_id));
    db_exec(db, "UPDATE issues SET kept_id = ? WHERE id = ?", kept_id, id);
    if (own) {
        ledger_set_state(db, id, "duplicate", time(NULL));
        ledger_event(db, id, "issue-closed", json_pack("{s:s}", "reason", "duplicate"));
    }
    tell_anew(db, id, "merged", text, own ? "close" : NULL);
}

static void restore(struct db *db, const json_t *row)
{
    int64_t id = json_get_int(row, "id", 0);
    db_exec(db, "UPDATE issues SET kept_id = NULL, decision_id = NULL WHERE id = ?", id);
    if (strcmp(json_get_text(row, "state", ""), "duplicate") != 0)
        return;
    ledger_set_state(db, id, "open", 0);
    ledger_event(db, id, "issue-reopened", json_pack("{s:s}", "by", "heisen"));
    tell_anew(db, id, "parted", "Its cluster was parted from the one that it had been merged with.\n",
              "reopen");
}

int merges_reconcile(struct round *round, struct error *err)
{
    json_t *rows;
    if (round_rows(&rows, round, err,
                   LEDGER_ROWS
                   " AND iif(i.kept_id IS NULL, i.state = 'open' AND NOT " LEDGER_IS_KEPT ","
                   " c.current_id <> (SELECT other.current_id FROM issues kept"
                   "  JOIN clusters other ON other.id = kept.cluster_id WHERE kept.id = i.kept_id))",
                   round->project_id, round->address) < 0)
        return -1;
    int rc = 0;
    if (json_array_size(rows)) {
        struct db *db = store_write(round->app->store);
        JSON_EACH (row, rows) {
            int64_t kept_id = db_int(db, "SELECT id FROM cluster_issues WHERE cluster_id = ?",
                                     json_get_text(row, "cluster_id", ""));
            if (json_get_bool(row, "kept_id"))
                restore(db, row);
            else if (kept_id != json_get_int(row, "id", 0))
                merges_supersede(db, row, kept_id);
        }
        rc = store_end(round->app->store, db, 0, err);
    }
    json_decref(rows);
    return rc;
}
