#include "daemon/clusters/quarantines.h"

#include <string.h>

#include "core/signature/redact.h"
#include "daemon/common/app/clock.h"
#include "daemon/common/app/events.h"

/* A test's quarantine waits for the fixes of the clusters that were seen this long before it began. */
enum { RECENT_S = 30 * SECONDS_PER_DAY };

#define IN_FORCE " q.ended_at IS NULL AND q.expires_at > unixepoch()"
#define FROM_UNENDED " FROM quarantines q INDEXED BY quarantines_unended"

/* Whether the fleet has verified a fix of the cluster since the quarantine q began. */
#define VERIFIED(cluster)                                                                \
    "EXISTS (SELECT 1 FROM clusters alias JOIN events e ON e.cluster_id = alias.id"      \
    " WHERE alias.current_id = " cluster " AND e.id > q.id AND e.kind = 'hunt-finished'" \
    " AND e.detail ->> 'verdict' = 'fixed' AND e.detail ->> 'goal' = 'verify' AND e.detail ->> 'origin' <> 'local')"
#define CLUSTER_IS_VERIFIED VERIFIED("(SELECT current_id FROM clusters WHERE id = q.cluster_id)")
#define SIGNATURE_IS_VERIFIED VERIFIED("s.cluster_id")

static const struct field quarantine_fields[] =
    FIELDS(struct quarantine, id, cluster, test, reason, by, until);

struct quarantine quarantine_decode(const json_t *view)
{
    struct quarantine quarantine = {.reason = "", .by = "", .until = ""};
    record_decode(&quarantine, quarantine_fields, view);
    return quarantine;
}

int64_t quarantine_of_cluster(struct db *db, const char *cluster_id)
{
    return db_int(db,
                  "SELECT max(q.id) FROM clusters c JOIN quarantines q ON q.cluster_id = c.id"
                  " WHERE c.current_id = ? AND" IN_FORCE,
                  cluster_id);
}

int64_t quarantine_of_test(struct db *db, int64_t test_id)
{
    return db_int(db, "SELECT q.id FROM quarantines q WHERE test_id = ? AND +cluster_id IS NULL AND" IN_FORCE,
                  test_id);
}

int64_t quarantine_naming_test(struct db *db, int64_t test_id)
{
    return db_int(db,
                  "SELECT q.id FROM quarantines q WHERE test_id = ? AND" IN_FORCE
                  " ORDER BY cluster_id IS NOT NULL, id DESC",
                  test_id);
}

json_t *quarantine_view(struct db *db, int64_t id)
{
    return id ? db_row(
                    db,
                    "SELECT q.id, p.name AS project, c.current_id AS cluster, t.name AS test, q.reason,"
                    " q.decided_by AS \"by\", q.automatic AS \"automatic:bool\", q.created_at, q.expires_at,"
                    " date(q.expires_at, 'unixepoch') AS until FROM quarantines q JOIN projects p ON p.id = q.project_id"
                    " LEFT JOIN clusters c ON c.id = q.cluster_id LEFT JOIN tests t ON t.id = q.test_id WHERE q.id = ?",
                    id)
              : NULL;
}

json_t *quarantines_list(struct db *db, const char *project, int64_t after, int64_t limit)
{
    json_t *list =
        db_column(db,
                  "SELECT q.id" FROM_UNENDED " JOIN projects p ON p.id = q.project_id WHERE" IN_FORCE
                  " AND (?1 IS NULL OR p.name = ?1) AND q.id > ?2 ORDER BY q.id LIMIT ?3",
                  project, after, limit);
    JSON_EACH (id, list)
        json_array_set_new(list, id_index, quarantine_view(db, json_integer_value(id)));
    return list;
}

json_t *quarantines_tests(struct db *db, const char *project)
{
    return db_column(db,
                     "SELECT DISTINCT t.name" FROM_UNENDED
                     " CROSS JOIN tests t ON t.id = q.test_id WHERE" IN_FORCE
                     " AND q.project_id = (SELECT id FROM projects WHERE name = ?) ORDER BY 1",
                     project);
}

static int64_t find(struct db *db, const struct quarantine_subject *subject)
{
    return subject->cluster_id ? quarantine_of_cluster(db, subject->cluster_id)
                               : quarantine_of_test(db, subject->test_id);
}

static void mark_ended(struct db *db, int64_t id)
{
    db_exec(db, "UPDATE quarantines SET ended_at = unixepoch() WHERE id = ?", id);
}

/* by is NULL unless a person ended it. */
static void end(struct db *db, int64_t id, const char *note, const char *by)
{
    json_t *view = quarantine_view(db, id);
    struct quarantine quarantine = quarantine_decode(view);
    mark_ended(db, id);
    events_append(db, db_int(db, "SELECT project_id FROM quarantines WHERE id = ?", id), quarantine.cluster,
                  "quarantine-ended",
                  json_pack("{s:I,s:s?,s:s,s:s*}", "quarantine", (json_int_t)id, "test", quarantine.test,
                            "note", note, "by", by));
    json_decref(view);
}

/* Without secrets. Free *out with g_free(). */
static int clean_text(char **out, const char *name, const char *text, struct error *err)
{
    if (!text || strlen(text) > QUARANTINE_MAX_TEXT_BYTES || !g_utf8_validate(text, -1, NULL) ||
        !text[strspn(text, " \t\r\n")])
        return error_set(err, ERR_USAGE, "%s: expected text of at most %d bytes", name,
                         QUARANTINE_MAX_TEXT_BYTES);
    *out = g_strstrip(g_strdelimit(redact_secrets(text), "\t\r\n", ' '));
    return 0;
}

static int check_order(struct db *db, const struct quarantine_order *order, struct error *err)
{
    const struct quarantine_subject *subject = &order->subject;
    if (order->seconds < 1 || order->seconds > (double)QUARANTINE_MAX_DAYS * SECONDS_PER_DAY)
        return error_set(err, ERR_USAGE, "a quarantine lasts from a second to %d days", QUARANTINE_MAX_DAYS);
    if (!subject->cluster_id &&
        !db_int(db, "SELECT 1 FROM tallies WHERE facet = 'test' AND value = ?", subject->test_id))
        return error_set(err, ERR_INPUT, "that test has never failed, so there is nothing to excuse");
    if (!find(db, subject) && db_int(db, "SELECT count(*)" FROM_UNENDED " WHERE project_id = ? AND" IN_FORCE,
                                     subject->project_id) >= QUARANTINE_MAX_IN_FORCE)
        return error_set(err, ERR_CONFLICT, "the project has %d quarantines already: lift one first",
                         QUARANTINE_MAX_IN_FORCE);
    return 0;
}

static int64_t insert(struct db *db, const struct quarantine_order *order, const char *reason, const char *by)
{
    const struct quarantine_subject *subject = &order->subject;
    int64_t expires_at = time(NULL) + (int64_t)order->seconds;
    int64_t test_id =
        subject->cluster_id
            ? db_int(db,
                     "SELECT main_test_id FROM signatures WHERE cluster_id = ? ORDER BY failures DESC, line",
                     subject->cluster_id)
            : subject->test_id;
    int64_t id = events_append(
        db, subject->project_id, subject->cluster_id, "quarantined",
        db_row(
            db,
            "SELECT (SELECT name FROM tests WHERE id = ?) AS test, ? AS note, ? AS \"by\", ? AS expires_at",
            test_id, reason, by, expires_at));
    db_exec(
        db,
        "INSERT INTO quarantines (id, project_id, cluster_id, test_id, last_failure_id, reason, decided_by,"
        " automatic, expires_at) VALUES (?, ?, ?, nullif(?, 0), (SELECT coalesce(max(id), 0) FROM failures), ?, ?, ?, ?)",
        id, subject->project_id, subject->cluster_id, test_id, reason, by, order->automatic, expires_at);
    return id;
}

int quarantine_begin(int64_t *id, struct db *db, const struct quarantine_order *order, struct error *err)
{
    char *reason = NULL, *by = NULL;
    int rc = -1;
    if (clean_text(&reason, "reason", order->reason, err) == 0 &&
        clean_text(&by, "by", order->by, err) == 0 && (rc = check_order(db, order, err)) == 0) {
        for (int64_t old; (old = find(db, &order->subject));)
            mark_ended(db, old);
        *id = insert(db, order, reason, by);
    }
    g_free(by);
    g_free(reason);
    return rc;
}

int quarantine_lift(struct db *db, const struct quarantine_subject *subject, const char *by,
                    struct error *err)
{
    char *name;
    if (!find(db, subject))
        return error_set(err, ERR_NOT_FOUND, "that %s has no quarantine of its own",
                         subject->cluster_id ? "cluster" : "test");
    if (clean_text(&name, "by", by, err) < 0)
        return -1;
    /* Merged clusters may have brought one each. */
    for (int64_t id; (id = find(db, subject));)
        end(db, id, "it was lifted", name);
    g_free(name);
    return 0;
}

static struct db_result *query_due(struct db *db)
{
    return db_query(
        db,
        "SELECT q.id, q.expires_at <= unixepoch() AS expired" FROM_UNENDED
        " WHERE q.ended_at IS NULL AND (expired OR iif(q.cluster_id IS NOT NULL, " CLUSTER_IS_VERIFIED
        ", (SELECT min(" SIGNATURE_IS_VERIFIED ") FROM tallies t JOIN signatures s ON s.id = t.signature_id"
        "  WHERE t.facet = 'test' AND t.value = +q.test_id AND t.failures AND s.first_seen <= q.created_at"
        "  AND s.last_seen >= q.created_at - ?)))",
        RECENT_S);
}

bool quarantines_are_due(struct db *db)
{
    struct db_result *due = query_due(db);
    bool any = db_result_size(due);
    db_result_free(due);
    return any;
}

void quarantines_end_due(struct db *db)
{
    struct db_result *due = query_due(db);
    bool expired;
    for (int64_t id; db_next(due, &id, &expired);)
        end(db, id, expired ? "its time is up" : "the fix is verified", NULL);
    db_result_free(due);
}
