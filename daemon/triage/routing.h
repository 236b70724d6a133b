/* Whom a cluster's issue is for: its labels and assignees by the project's rules, and its owners by CODEOWNERS. */
#pragma once

#include "daemon/triage/facts.h"

/* It owns its members. Each list is an array of text. */
struct routing {
    json_t *labels, *assignees;
    json_t *owners; /* as "@login" or "@organisation/team" */
    json_t *file;   /* the path that they own, or NULL */
};

extern const struct field routing_fields[];

/* Goes by the sync's checkout, if it has one. The owners are not among the assignees; routing_update() assigns them. */
struct routing routing_choose(const struct sync *sync, const struct facts *facts);
/* Accepts a zeroed one. */
void routing_clear(struct routing *routing);
/* checkout may be NULL. */
bool routing_rule_matches(const struct triage_match *match, const struct checkout *checkout,
                          const struct typical_failure *example, const json_t *more_stress);

/* Gives an issue that heisen filed what the facts now call for. What it was given before is not given again, so what
 * people remove stays removed. Appends a paragraph to mentions for those who have not been told. *routed is for
 * issue_set_routed(), and is NULL if nothing is to change. */
int routing_update(json_t **routed, GString *mentions, struct sync *sync, const struct issue *row,
                   const struct facts *facts, bool has_news, struct error *err);
