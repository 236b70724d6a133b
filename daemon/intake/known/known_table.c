#include "daemon/intake/known/known_table.h"

void known_issue_put(struct db *db, const struct known_issue *issue)
{
    db_exec(db,
            "DELETE FROM known_issues WHERE project_id = ? AND number = ? AND (tracker, rule) IS NOT (?, ?)",
            issue->project_id, issue->number, issue->tracker, issue->rule);
    db_exec(db,
            "INSERT INTO known_issues (project_id, number, url, rule, tracker) SELECT ?1, ?2, ?3, ?4, ?5"
            " WHERE NOT EXISTS (SELECT 1 FROM known_issues WHERE project_id = ?1 AND number = ?2)",
            issue->project_id, issue->number, issue->url, issue->rule, issue->tracker);
}

void known_issue_delete(struct db *db, int64_t project_id, int64_t number)
{
    db_exec(db, "DELETE FROM known_issues WHERE project_id = ? AND number = ?", project_id, number);
}

void known_issues_delete_other_trackers(struct db *db, int64_t project_id, const char *tracker)
{
    db_exec(db, "DELETE FROM known_issues WHERE project_id = ? AND tracker <> ?", project_id, tracker);
}

void known_issues_delete_others(struct db *db, int64_t project_id, const json_t *numbers)
{
    db_exec(
        db,
        "DELETE FROM known_issues WHERE project_id = ? AND number NOT IN (SELECT value FROM json_each(?))",
        project_id, numbers);
}

void known_issues_set_applied(struct db *db, int64_t project_id)
{
    db_exec(db, "UPDATE known_issues SET applied = 1 WHERE project_id = ?", project_id);
}

void known_match_add(struct db *db, int64_t known_issue_id, const char *signature_key)
{
    db_exec(
        db,
        "INSERT OR IGNORE INTO known_matches (known_issue_id, signature_id) SELECT k.id, s.id FROM known_issues k"
        " CROSS JOIN signatures s WHERE k.id = ? AND s.project_id = k.project_id AND s.key = ?",
        known_issue_id, signature_key);
}

void known_match_settle(struct db *db, int64_t known_issue_id, int64_t signature_id)
{
    db_exec(db, "UPDATE known_matches SET settled = 1 WHERE known_issue_id = ? AND signature_id = ?",
            known_issue_id, signature_id);
}

void known_matches_move(struct db *db, int64_t from_signature_id, int64_t to_signature_id)
{
    db_exec(db, "UPDATE OR IGNORE known_matches SET signature_id = ? WHERE signature_id = ?", to_signature_id,
            from_signature_id);
}
