#include "daemon/triage/draft.h"

#include "core/issue/body.h"
#include "core/issue/known.h"
#include "core/issue/known_matcher.h"
#include "daemon/triage/text.h"

enum { MAX_OWN_EXCERPTS = 100, MAX_OTHER_EXCERPTS = 2000, LEAST_TELLING_BYTES = 12, MAX_PART_BYTES = 300 };

/* Lists of parts for a Known Issue's rule, the most telling first. They are pieces of the signature that may be in the
 * log as they stand. A type, a frame or a test's name never stands alone, since it would match other failures too. */
static json_t *guess_parts(const struct typical_failure *example)
{
    const struct signature_parts *parts = &example->parts;
    json_t *all = json_pack("[O*,O*,O*,O*,s*]", parts->expression, parts->message,
                            json_array_get(parts->frames, 0), parts->type, example->test);
    json_t *words = json_array(), *guesses = json_array();
    JSON_EACH (word, all)
        if (json_string_length(word) > 0 && json_string_length(word) <= MAX_PART_BYTES)
            json_array_append(words, word);
    JSON_EACH (word, words)
        if (json_string_length(word) >= LEAST_TELLING_BYTES &&
            (word == parts->expression || word == parts->message))
            json_array_append_new(guesses, json_pack("[O]", word));
    JSON_EACH (first, words)
        JSON_EACH (second, words)
            if (first != second)
                json_array_append_new(guesses, json_pack("[O,O]", first, second));
    json_decref(words);
    json_decref(all);
    return guesses;
}

static size_t count_matches(const json_t *rule, const json_t *excerpts)
{
    struct known_matcher *matcher;
    struct error only_for_a_regex;
    size_t count = 0;
    if (known_matcher_new(&matcher, rule, &only_for_a_regex) < 0)
        return 0;
    JSON_EACH (excerpt, excerpts)
        count += json_is_string(excerpt) && known_matches_log(matcher, json_string_value(excerpt));
    known_matcher_free(matcher);
    return count;
}

/* A rule that matches each of the cluster's latest excerpts and none of another cluster's; NULL if there is none. */
static json_t *find_known_rule(struct db *db, int64_t project_id, const struct facts *facts)
{
    json_t *own = db_column(db,
                            "SELECT unzstd(excerpt) FROM evidence WHERE id IN (SELECT f.evidence_id" SIGHTINGS
                            " ORDER BY f.created_at DESC, f.id DESC LIMIT ?2)",
                            facts->id, MAX_OWN_EXCERPTS);
    json_t *others =
        db_column(db,
                  "SELECT unzstd(excerpt) FROM evidence WHERE id IN (SELECT (SELECT evidence_id FROM failures"
                  "  WHERE signature_id = s.id ORDER BY created_at DESC) FROM signatures s"
                  " WHERE project_id = ? AND cluster_id <> ? ORDER BY last_seen DESC LIMIT ?)",
                  project_id, facts->id, MAX_OTHER_EXCERPTS);
    json_t *guesses = guess_parts(&facts->example), *found = NULL;
    JSON_EACH (parts, guesses) {
        json_t *rule = json_pack("{s:O}", "parts", parts);
        if (!found && count_matches(rule, own) == json_array_size(own) && count_matches(rule, others) == 0)
            found = json_incref(rule);
        json_decref(rule);
    }
    json_decref(guesses);
    json_decref(others);
    json_decref(own);
    return found;
}

void draft_issue(struct draft *out, struct db *db, const struct sync *sync, const char *cluster_id)
{
    const struct known_issues_config *known = &sync->settings->known_issues;
    struct facts facts;
    facts_gather(&facts, db, sync, cluster_id);
    *out = (struct draft){text_title(&facts), NULL, text_section(&facts), routing_choose(sync, &facts),
                          text_news(&facts)};
    GString *opening = g_string_new(NULL);
    text_opening(opening, &facts, candidates_breakage(db, sync, cluster_id));
    if (out->routing.file)
        text_owners(opening, out->routing.owners, json_string_value(out->routing.file));
    json_t *rule = known->write ? find_known_rule(db, sync->project_id, &facts) : NULL;
    if (rule)
        known_append_block(g_string_append(opening, "\n### Error Message\n\n"), rule);
    if (rule && !json_has_text(out->routing.labels, known->label))
        json_array_append_new(out->routing.labels, json_string(known->label));
    out->body = body_with_section(opening->str, out->section, NULL);
    json_decref(rule);
    g_string_free(opening, TRUE);
    facts_clear(&facts);
}

void draft_clear(struct draft *draft)
{
    g_free(draft->title);
    g_free(draft->body);
    g_free(draft->section);
    routing_clear(&draft->routing);
    g_clear_pointer(&draft->news, g_array_unref);
}
