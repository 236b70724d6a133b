#include <inttypes.h>
#include <string.h>

#include "daemon/triage/steps.h"

static int read_named(struct tracker_issue *issue, struct sync *sync, const char *name, struct error *err)
{
    bool is_url = g_uri_peek_scheme(name);
    char *plain = is_url ? g_strndup(name, strcspn(name, "?#")) : g_strdup(name + (*name == '#'));
    char *digits = is_url ? g_path_get_basename(plain) : g_strdup(plain);
    gint64 number;
    int rc = 0;
    if (!g_ascii_string_to_signed(digits, 10, 1, INT32_MAX, &number, NULL))
        rc = error_set(err, ERR_USAGE, "expected an issue's number or URL, found '%s'", name);
    else if (tracker_read(issue, sync->tracker, number, err) < 0)
        rc = error_wrap(err, "issue #%" PRId64, (int64_t)number);
    else if (is_url && g_ascii_strncasecmp(plain, issue->url, strlen(issue->url)) != 0)
        rc = error_set(err, ERR_INPUT, "that is not in the project's repository, whose #%" PRId64 " is %s",
                       issue->number, issue->url);
    g_free(digits);
    g_free(plain);
    return rc;
}

/* Of the cluster's earlier issues, an open one that heisen filed is closed as a duplicate; others are forgotten. */
static void replace(struct issue *out, struct db *db, struct sync *sync, const char *cluster_id,
                    const struct tracker_issue *issue)
{
    struct db_result *earlier = db_query(db, SELECT_ISSUES " AND c.current_id = ?3 AND i.number <> ?4",
                                         sync->project_id, sync->address, cluster_id, issue->number);
    int64_t decision,
        id = merges_join(&decision, db, sync, cluster_id, ISSUE_LINKED, issue->number, issue->url);
    issue_read(out, db, id);
    out->kept_id = 0;
    issue_set_kept(db, id, 0, out->decision_id);
    issues_delete_elsewhere(db, sync->address, cluster_id);
    for (struct issue row; db_next(earlier, ISSUE_MEMBERS(row));)
        if (row.state == ISSUE_OPEN && row.origin == ISSUE_FILED)
            merges_supersede(db, &row, id);
        else if (row.state != ISSUE_DUPLICATE)
            issue_delete(db, row.id);
    db_result_free(earlier);
}

int link_issue(struct sync *sync, const char *cluster_id, const char *name, struct error *err)
{
    struct tracker_issue issue = {0};
    struct issue row = {0};
    int rc = read_named(&issue, sync, name, err);
    if (rc == 0) {
        struct db *db = store_write(sync->store);
        replace(&row, db, sync, cluster_id, &issue);
        rc = store_end(sync->store, db, 0, err);
    }
    if (rc == 0) {
        sync_report(sync, &row, (struct action){ACTION_LINK});
        rc = follow_update(sync, &row, &issue, err);
    }
    db_result_free(row.storage);
    tracker_issue_clear(&issue);
    return rc;
}
