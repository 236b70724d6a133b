#include "daemon/hunts/neighbours.h"

#include <inttypes.h>
#include <string.h>

#include "daemon/hunts/listing.h"

/* Go draws a seed when it is given this. */
#define GO_SHUFFLE "shuffle=on"

/* The variable that fixes the order of a command that has the sign. */
static const struct {
    const char *sign, *variable;
} SEEDS[] = {{"HEISEN_SEED", "HEISEN_SEED"}, {"--gtest_shuffle", "GTEST_RANDOM_SEED"}};

static bool mentions(const json_t *words, const char *text)
{
    JSON_EACH (word, words)
        if (strstr(json_string_value(word), text))
            return true;
    return false;
}

bool neighbours_are_shuffled(const struct hunt_spec *spec)
{
    for (size_t i = 0; i < G_N_ELEMENTS(SEEDS); i++)
        if (mentions(spec->neighbours, SEEDS[i].sign))
            return true;
    return mentions(spec->neighbours, GO_SHUFFLE);
}

static json_t *fix_seed(struct job_test *test, uint32_t seed)
{
    char *digits = g_strdup_printf("%" PRIu32, seed), *fixed = g_strconcat("shuffle=", digits, NULL);
    test->env = test->env ? json_copy(test->env) : json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(SEEDS); i++)
        if (mentions(test->argv, SEEDS[i].sign))
            json_object_set_new(test->env, SEEDS[i].variable, json_string(digits));
    test->argv = json_copy(test->argv);
    JSON_EACH (word, test->argv) {
        GString *text = g_string_new(json_string_value(word));
        g_string_replace(text, GO_SHUFFLE, fixed, 0);
        json_array_set_new(test->argv, word_index, json_text(text->str));
        g_string_free(text, TRUE);
    }
    g_free(fixed);
    g_free(digits);
    return json_pack("[o,o]", test->env, test->argv);
}

json_t *neighbours_apply(struct job_test *test, const struct hunt_spec *spec,
                         const struct plan_variant *variant)
{
    json_t *storage = json_array();
    if (variant->selection.use != SELECTION_LISTS)
        test->list = NULL;
    if (!variant->neighbours)
        return storage;
    test->argv = spec->neighbours;
    if (variant->seed && neighbours_are_shuffled(spec))
        json_array_append_new(storage, fix_seed(test, variant->seed));
    if (variant->selection.use == SELECTION_NAMED) {
        struct test_listing listing = listing_decode(spec->listing);
        test->tests = listing_select(&listing, &variant->selection);
        json_array_append_new(test->tests, json_string(listing.hunted));
        json_array_append_new(storage, test->tests);
    }
    return storage;
}
