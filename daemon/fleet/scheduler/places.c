#include "daemon/fleet/scheduler/places.h"

#include <string.h>

#include "core/plan/inquiry.h"
#include "core/profile/pause.h"

enum { MAX_FAILURE_LINES = 8, MAX_FRAMES = 8 };

/* What was worked out for a set of pauses at a point. Diffs are too dear to repeat for each job. */
struct cached {
    const struct pause_set *set;
    int32_t point;
    struct carried carried;
    json_t *changes; /* hints, made when first needed */
};

static guint hash_cached(const void *key)
{
    const struct cached *cached = key;
    return g_direct_hash(cached->set) + (guint)cached->point;
}

static gboolean same_cached(const void *left, const void *right)
{
    const struct cached *one = left, *other = right;
    return one->set == other->set && one->point == other->point;
}

static void free_cached(void *cached)
{
    json_decref(((struct cached *)cached)->changes);
    g_free(cached);
}

GHashTable *places_cache_new(void)
{
    return g_hash_table_new_full(hash_cached, same_cached, free_cached, NULL);
}

static struct carried carry(const struct search *search, int32_t point, const struct pause_set *set)
{
    const struct axis *axis = search->axis;
    const char *commit = search_commit(search, point);
    if (!set || !set->commit || !commit || g_str_equal(set->commit, commit) || !axis->ops->carry_place)
        return (struct carried){set};
    struct carried carried = {0};
    struct pause items[PAUSE_SET_MAX];
    int count = 0;
    for (int i = 0; i < set->count; i++) {
        char *place;
        carried.some_gone |= !axis->ops->carry_place(&place, axis, point, set->items[i].place, set->commit);
        if (place)
            items[count++] = (struct pause){place, set->items[i].hold_us, set->items[i].which};
    }
    carried.pauses = pause_set_of(search->problem.pause_pool, commit, items, count);
    for (int i = 0; i < count; i++)
        g_free((char *)items[i].place);
    return carried;
}

static struct cached *look_up(const struct search *search, int32_t point, const struct pause_set *set)
{
    struct cached key = {set, point}, *cached = g_hash_table_lookup(search->places, &key);
    if (!cached) {
        key.carried = carry(search, point, set);
        g_hash_table_add(search->places, cached = g_memdup2(&key, sizeof key));
    }
    return cached;
}

const struct carried *places_carry(const struct search *search, int32_t point,
                                   const struct plan_variant *variant)
{
    return &look_up(search, point, variant->pauses ? variant->pauses : search->problem.given_pauses)->carried;
}

struct job_setup places_setup(const struct search *search, int32_t point, const struct plan_variant *variant)
{
    struct job_setup setup = axis_setup(search->axis, point, variant);
    setup.variant.pauses = places_carry(search, point, variant)->pauses;
    setup.variant.explores |= setup.variant.pauses && variant_explores(&search->problem, variant);
    return setup;
}

static void add_hint(json_t *near, const char *hint)
{
    if (!json_has_text(near, hint))
        json_array_append_new(near, json_text(hint));
}

/* A log's paths are another machine's, so only their last part counts. */
static void add_failure_lines(json_t *near, const char *excerpt)
{
    GRegex *regex =
        g_regex_new("(?<![\\w.+-])[\\w.+-]{1,200}\\.[A-Za-z]\\w{0,4}:[1-9]\\d{0,8}\\b", G_REGEX_RAW, 0, NULL);
    GMatchInfo *match = NULL;
    size_t most = json_array_size(near) + MAX_FAILURE_LINES;
    for (bool more = g_regex_match(regex, excerpt, 0, &match); more && json_array_size(near) < most;
         more = g_match_info_next(match, NULL)) {
        char *place = g_match_info_fetch(match, 0);
        add_hint(near, place);
        g_free(place);
    }
    g_match_info_free(match);
    g_regex_unref(regex);
}

static void add_failure(json_t *near, struct db *db, const char *cluster_id)
{
    struct db_result *row =
        db_query(db,
                 "SELECT s.fields -> 'frames', s.files, (SELECT unzstd(e.excerpt) FROM failures f"
                 "  JOIN evidence e ON e.id = f.evidence_id WHERE f.signature_id = s.id LIMIT 1)"
                 " FROM signatures s WHERE s.cluster_id = ? ORDER BY s.failures DESC, s.id LIMIT 1",
                 cluster_id);
    const json_t *frames = NULL, *files = NULL;
    const char *excerpt = NULL;
    db_next(row, &frames, &files, &excerpt);
    add_failure_lines(near, excerpt ? excerpt : "");
    JSON_EACH (frame, frames)
        if (frame_index < MAX_FRAMES && json_is_string(frame)) {
            char *function = g_strconcat(json_string_value(frame), "()", NULL);
            add_hint(near, function);
            g_free(function);
        }
    JSON_EACH (file, files) {
        char *name = g_path_get_basename(json_string_value(file));
        add_hint(near, name);
        g_free(name);
    }
    db_result_free(row);
}

/* PLAN_NONE for the newest point. */
static int32_t first_child(const struct plan_problem *problem, int32_t point)
{
    for (int32_t child = point + 1; child < problem->commit_count; child++)
        for (int32_t p = 0; p < problem->commits[child].parent_count; p++)
            if (problem->commits[child].parents[p] == point)
                return child;
    return PLAN_NONE;
}

/* At the failing end, the whole range is suspect. Any other point is explored because it, or its child, is. */
static json_t *changes_at(const struct search *search, int32_t point)
{
    const struct plan_problem *problem = &search->problem;
    const struct axis *axis = search->axis;
    int32_t last = problem->commit_count - 1, other;
    if (hunt_fails_at_old_end(problem->goal))
        other = point == 0                             ? last
                : problem->commits[point].parent_count ? problem->commits[point].parents[0]
                                                       : 0;
    else
        other = point == last ? 0 : first_child(problem, point);
    json_t *hints = json_array();
    if (other != PLAN_NONE && other != point && axis->ops->add_changes)
        axis->ops->add_changes(hints, axis, point, other);
    return hints;
}

void places_guide(json_t *host, struct db *db, const struct search *search, const struct hunt *hunt,
                  const struct plan_probe *probe)
{
    if (!json_is_true(json_object_get(host, "explore")))
        return;
    const struct plan_variant *variant = &probe->variant;
    json_t *near = json_array();
    struct cached *cached = look_up(search, probe->commit, variant->near);
    for (int i = 0; cached->carried.pauses && i < cached->carried.pauses->count; i++)
        add_hint(near, cached->carried.pauses->items[i].place);
    add_failure(near, db, hunt->cluster_id);
    if (!cached->changes)
        cached->changes = changes_at(search, probe->commit);
    JSON_EACH (hint, cached->changes)
        add_hint(near, json_string_value(hint));
    /* The seed is not kept: a run that fails says which pauses it had. */
    struct job_tracing tracing = {.explore = {g_random_int_range(1, INT32_MAX), near}};
    json_object_update_new(host, record_encode(&tracing, job_tracing_fields));
    json_decref(near);
}
