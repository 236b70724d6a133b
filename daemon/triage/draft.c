#include "daemon/triage/draft.h"

#include "core/issue/body.h"
#include "core/issue/known.h"
#include "daemon/triage/candidates.h"
#include "daemon/triage/facts.h"
#include "daemon/triage/known_rule.h"
#include "daemon/triage/text.h"

/* subject is a string, an array of them, or null. */
static bool any_matches(const char *pattern, json_t *subject)
{
    JSON_EACH (item, subject)
        if (any_matches(pattern, item))
            return true;
    return json_is_string(subject) && g_regex_match_simple(pattern, json_string_value(subject), 0, 0);
}

static bool rule_matches(const json_t *rule, const json_t *example)
{
    const char *key;
    json_t *pattern;
    json_object_foreach (json_object_get(rule, "match"), key, pattern)
        if (!any_matches(json_string_value(pattern),
                         json_object_get(example, g_str_equal(key, "file") ? "files" : key)))
            return false;
    return true;
}

static void add_names(json_t *names, const json_t *more)
{
    JSON_EACH (name, more)
        if (!json_has_text(names, json_string_value(name)))
            json_array_append(names, name);
}

/* key is "labels" or "assignees": the project's own, and those of every rule that matches. */
static json_t *route(const json_t *settings, const char *key, const json_t *example)
{
    json_t *names = json_array();
    add_names(names, json_object_get(settings, key));
    JSON_EACH (rule, json_object_get(settings, "rules"))
        if (rule_matches(rule, example))
            add_names(names, json_object_get(rule, key));
    return names;
}

static void add_known_issue(GString *body, json_t *labels, struct db *db, const struct round *round,
                            const json_t *facts)
{
    const json_t *settings = json_object_get(round->settings, "known_issues");
    json_t *rule = json_get_bool(settings, "write") ? known_rule_for(db, round->project_id, facts) : NULL;
    if (!rule)
        return;
    known_append_block(g_string_append(body, "\n### Error Message\n\n"), rule);
    if (!json_has_text(labels, json_get_text(settings, "label", "")))
        json_array_append(labels, json_object_get(settings, "label"));
    json_decref(rule);
}

json_t *draft_issue(struct db *db, const struct round *round, const char *cluster_id)
{
    json_t *facts = facts_gather(db, round, cluster_id),
           *breakage = candidates_breakage(db, round, cluster_id);
    const json_t *example = json_object_get(facts, "example");
    json_t *labels = route(round->settings, "labels", example);
    GString *opening = g_string_new(NULL);
    text_opening(opening, facts, breakage);
    add_known_issue(opening, labels, db, round, facts);
    char *title = text_title(facts), *section = text_section(facts);
    char *body = body_with_section(opening->str, section, NULL);
    json_t *draft =
        json_pack("{s:s,s:s,s:o,s:o,s:s,s:o}", "title", title, "body", body, "labels", labels, "assignees",
                  route(round->settings, "assignees", example), "section", section, "news", text_news(facts));
    g_free(body);
    g_free(section);
    g_free(title);
    g_string_free(opening, TRUE);
    json_decref(breakage);
    json_decref(facts);
    return draft;
}
