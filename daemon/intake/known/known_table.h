/* Writes the tables `known_issues`, the rules that triage has imported, and `known_matches`, the signatures that each
 * rule has matched. */
#pragma once

#include "daemon/common/store/db.h"

struct known_issue {
    int64_t project_id, number;
    const char *tracker, *url;
    const json_t *rule; /* as in core/issue/known.h */
};

/* A rule that has changed loses its matches, and counts as new. */
void known_issue_put(struct db *db, const struct known_issue *issue);
void known_issue_delete(struct db *db, int64_t project_id, int64_t number);
void known_issues_delete_other_trackers(struct db *db, int64_t project_id, const char *tracker);
/* numbers is an array of the issues to keep. */
void known_issues_delete_others(struct db *db, int64_t project_id, const json_t *numbers);
/* Records that all the project's rules have been tried on the stored failures. */
void known_issues_set_applied(struct db *db, int64_t project_id);

/* Does nothing if the rule or the signature is gone. */
void known_match_add(struct db *db, int64_t known_issue_id, const char *signature_key);
/* Records that triage has acted on the match. It acts only once, so that what people undo stays undone. */
void known_match_settle(struct db *db, int64_t known_issue_id, int64_t signature_id);
void known_matches_move(struct db *db, int64_t from_signature_id, int64_t to_signature_id);
