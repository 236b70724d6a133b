#include "daemon/triage/known_rule.h"

#include <string.h>

#include "core/issue/known_matcher.h"
#include "daemon/triage/sightings.h"

enum { MAX_OWN_EXCERPTS = 100, MAX_OTHER_EXCERPTS = 2000, LEAST_TELLING_BYTES = 12, MAX_PART_BYTES = 300 };

/* Words of the signature that may be in the log as they stand, the most telling first. */
static json_t *words_of(const json_t *example)
{
    const json_t *fields = json_object_get(example, "fields");
    json_t *all =
        json_pack("[O*,O*,O*,O*,O*]", json_object_get(fields, "expression"),
                  json_object_get(fields, "message"), json_array_get(json_object_get(fields, "frames"), 0),
                  json_object_get(fields, "type"), json_object_get(example, "test"));
    json_t *words = json_array();
    JSON_EACH (word, all)
        if (json_string_length(word) > 0 && json_string_length(word) <= MAX_PART_BYTES)
            json_array_append(words, word);
    json_decref(all);
    return words;
}

/* Lists of parts. A type, a frame or a test's name alone would also match failures yet to be seen. */
static json_t *guesses_for(const json_t *example)
{
    const json_t *fields = json_object_get(example, "fields");
    json_t *words = words_of(example), *guesses = json_array();
    JSON_EACH (word, words)
        if (json_string_length(word) >= LEAST_TELLING_BYTES &&
            (word == json_object_get(fields, "expression") || word == json_object_get(fields, "message")))
            json_array_append_new(guesses, json_pack("[O]", word));
    JSON_EACH (first, words)
        JSON_EACH (second, words)
            if (first != second)
                json_array_append_new(guesses, json_pack("[O,O]", first, second));
    json_decref(words);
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

json_t *known_rule_for(struct db *db, int64_t project_id, const json_t *facts)
{
    const char *id = json_get_text(facts, "id", "");
    json_t *own = db_column(db,
                            "SELECT unzstd(excerpt) FROM evidence WHERE id IN (SELECT f.evidence_id" SIGHTINGS
                            " ORDER BY f.created_at DESC, f.id DESC LIMIT ?2)",
                            id, MAX_OWN_EXCERPTS);
    json_t *others =
        db_column(db,
                  "SELECT unzstd(excerpt) FROM evidence WHERE id IN (SELECT (SELECT evidence_id FROM failures"
                  "  WHERE signature_id = s.id ORDER BY created_at DESC) FROM signatures s"
                  " WHERE project_id = ? AND cluster_id <> ? ORDER BY last_seen DESC LIMIT ?)",
                  project_id, id, MAX_OTHER_EXCERPTS);
    json_t *guesses = guesses_for(json_object_get(facts, "example")), *found = NULL;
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
