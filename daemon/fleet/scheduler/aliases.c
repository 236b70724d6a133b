#include "daemon/fleet/scheduler/aliases.h"

#include "daemon/hunts/axes/commits.h"
#include "daemon/hunts/axes/respelling.h"
#include "daemon/hunts/wording.h"

#define MARK "respelled"

enum { MAX_TESTS = 20 };

/* They tell a project's command which test to run. */
static const char *const test_variables[] = {"HEISEN_TEST", "HEISEN_TEST_PATH"};

static json_t *find_respelling(const struct search *search, struct db *db, const char *commit)
{
    const struct hunt_spec *spec = &search->spec;
    json_t *words = json_copy(spec->test.argv);
    for (size_t i = 0; i < G_N_ELEMENTS(test_variables); i++)
        json_array_append_new(words, json_text(json_get_text(spec->test.env, test_variables[i], "")));
    json_t *tests =
        db_column(db,
                  "SELECT DISTINCT t.name FROM hunts h CROSS JOIN clusters c ON c.id = h.cluster_id"
                  " CROSS JOIN signatures s ON s.cluster_id = c.current_id"
                  " CROSS JOIN tallies y ON y.signature_id = s.id AND y.facet = 'test'"
                  " CROSS JOIN tests t ON t.id = y.value WHERE h.id = ? LIMIT ?",
                  search->hunt_id, MAX_TESTS);
    json_array_append_new(tests, json_text(spec->test_name));
    char *command = wording_list(words);
    /* The command was written for one end or the other. */
    const char *ends[] = {spec->new, json_string_value(json_array_get(spec->old, 0))};
    json_t *found = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(ends) && json_object_size(found) == 0; i++)
        if (ends[i] && !g_str_equal(ends[i], commit))
            json_object_update_new(found,
                                   respelling_find(commit_axis_repository(search->axis), ends[i], commit,
                                                   &(struct spelling){command, spec->source.folder, tests}));
    /* A carried file is in every checkout. */
    JSON_EACH (path, spec->source.carry)
        json_object_del(found, json_string_value(path));
    g_free(command);
    json_decref(tests);
    json_decref(words);
    return found;
}

bool aliases_explained(const struct search *search, const char *commit, const json_t *probe)
{
    return !json_get_bool(probe, MARK) && json_object_size(json_object_get(search->respellings, commit)) > 0;
}

bool aliases_explain(struct search *search, struct db *db, int32_t point, const json_t *probe)
{
    if (search->problem.goal == GOAL_REPRODUCE || !commit_axis_repository(search->axis) ||
        json_get_bool(probe, MARK))
        return false;
    const char *commit = search_commit(search, point);
    if (!json_object_get(search->respellings, commit))
        json_object_set_new(search->respellings, commit, find_respelling(search, db, commit));
    return aliases_explained(search, commit, probe);
}

static json_t *respell(const json_t *respelling, const json_t *text)
{
    char *changed = respelling_apply(respelling, json_string_value(text));
    json_t *value = json_text(changed);
    g_free(changed);
    return value;
}

void aliases_apply(struct recipe *recipe, json_t *probe, const struct search *search, int32_t point)
{
    const char *commit = search_commit(search, point);
    const json_t *respelling = commit ? json_object_get(search->respellings, commit) : NULL;
    if (json_object_size(respelling) == 0)
        return;
    json_t *argv = json_array();
    JSON_EACH (word, recipe->test.argv)
        json_array_append_new(argv, respell(respelling, word));
    json_array_append_new(recipe->storage, recipe->test.argv = argv);
    for (size_t i = 0; i < G_N_ELEMENTS(test_variables); i++) {
        const json_t *value = json_object_get(recipe->test.env, test_variables[i]);
        if (json_is_string(value))
            json_object_set_new(recipe->test.env, test_variables[i], respell(respelling, value));
    }
    json_object_set_new(probe, MARK, json_true());
}

char *aliases_remark(const struct search *search)
{
    json_t *changes = json_array(), *respelling, *other;
    const char *commit, *word;
    json_object_foreach (search->respellings, commit, respelling)
        json_object_foreach (respelling, word, other) {
            char *change = g_strdup_printf("%s for %s", json_string_value(other), word);
            if (!json_has_text(changes, change))
                json_array_append_new(changes, json_string(change));
            g_free(change);
        }
    char **list = json_to_strv(changes), *joined = g_strjoinv(", ", list);
    char *remark =
        *joined ? g_strconcat("where the test has another name, the command had ", joined, NULL) : NULL;
    g_free(joined);
    g_strfreev(list);
    json_decref(changes);
    return remark;
}
