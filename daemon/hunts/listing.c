#include "daemon/hunts/listing.h"

#include <string.h>

#include "core/report/outcomes.h"

static const struct field listing_fields[] =
    FIELDS(struct test_listing, OPTIONAL(hunted), OPTIONAL(others), earlier, OPTIONAL(problem));

struct test_listing listing_decode(const json_t *object)
{
    struct test_listing listing = {0};
    record_decode(&listing, listing_fields, object);
    return listing;
}

/* pytest's result files leave out the suffix of a test's file. */
static GString *path_of(const char *name)
{
    char *plain = outcomes_path(name);
    GString *path = g_string_new(plain);
    g_string_replace(path, ".py.", ".", 1);
    g_free(plain);
    return path;
}

/* The length of what the names share, if one holds the other; else 0. */
static size_t agreement(const char *one, const char *other)
{
    GString *first = path_of(one), *second = path_of(other);
    size_t length =
        strstr(first->str, second->str) || strstr(second->str, first->str) ? MIN(first->len, second->len) : 0;
    g_string_free(second, TRUE);
    g_string_free(first, TRUE);
    return length;
}

bool listing_names_agree(const char *one, const char *other)
{
    return agreement(one, other) > 0;
}

/* Gives why there is no such place, or NULL. */
static const char *find_hunted(size_t *place, const json_t *names, const char *test_name)
{
    size_t best = 0, ties = 0;
    JSON_EACH (item, names) {
        const char *name = json_is_string(item) ? json_string_value(item) : "";
        size_t score = strcmp(name, test_name) == 0 ? SIZE_MAX : agreement(name, test_name);
        ties += score == best && score != SIZE_MAX;
        if (score > best) {
            *place = item_index;
            best = score;
            ties = 0;
        }
    }
    return !best  ? "the hunted test is not in the list"
           : ties ? "the hunted test's name fits several in the list"
                  : NULL;
}

json_t *listing_make(const struct job_listing *listed, const char *test_name)
{
    size_t place = 0, count = json_array_size(listed->names);
    struct test_listing listing = {.problem = listed->problem ? listed->problem
                                              : test_name     ? find_hunted(&place, listed->names, test_name)
                                                              : "the failure names no test"};
    if (!listing.problem) {
        listing.hunted = json_string_value(json_array_get(listed->names, place));
        listing.earlier = (int)place;
        listing.others = json_array();
        for (size_t i = 1; i < count; i++)
            json_array_append(listing.others, json_array_get(listed->names, (place + i) % count));
    }
    json_t *stored = record_encode(&listing, listing_fields);
    json_decref(listing.others);
    return stored;
}

json_t *listing_select(const struct test_listing *listing, const struct plan_selection *selection)
{
    json_t *names = json_array();
    JSON_EACH (name, listing->others) {
        int32_t distance = (int32_t)(json_array_size(listing->others) - name_index);
        bool is_selected = distance <= selection->nearest;
        for (int i = 0; i < PLAN_MAX_KEPT_TESTS; i++)
            is_selected |= selection->kept[i] == distance;
        if (is_selected)
            json_array_append(names, name);
    }
    return names;
}

struct stored_selection {
    enum plan_selection_use use;
    int nearest;
    json_t *kept;
};

static const char *const use_names[] = {"none", "lists", "named", NULL};

static const struct field selection_fields[] =
    FIELDS(struct stored_selection, ENUM(use, use_names), nearest, kept);

void selection_store(json_t *variant, const struct plan_selection *selection)
{
    if (selection->use == SELECTION_NONE)
        return;
    struct stored_selection stored = {selection->use, selection->nearest, json_array()};
    for (int i = 0; i < PLAN_MAX_KEPT_TESTS; i++)
        json_array_append_new(stored.kept, json_integer(selection->kept[i]));
    json_object_set_new(variant, "selection", record_encode(&stored, selection_fields));
    json_decref(stored.kept);
}

struct plan_selection selection_load(const json_t *variant)
{
    struct stored_selection stored = {0};
    record_decode(&stored, selection_fields, json_object_get(variant, "selection"));
    struct plan_selection selection = {stored.use, stored.nearest};
    for (int i = 0; i < PLAN_MAX_KEPT_TESTS; i++)
        selection.kept[i] = (int32_t)json_integer_value(json_array_get(stored.kept, i));
    return selection;
}
