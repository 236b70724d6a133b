#include "daemon/fleet/scheduler/search.h"

#include "base/text_tree.h"
#include "core/profile/pause.h"
#include "daemon/fleet/scheduler/descent.h"
#include "daemon/fleet/scheduler/places.h"
#include "daemon/hunts/axes/choice.h"
#include "daemon/hunts/axes/reverts.h"
#include "daemon/hunts/neighbours.h"

int search_open(struct search **out, struct app *app, const struct config *config, const struct hunt *hunt,
                const atomic_bool *cancel, struct error *err)
{
    struct db *db = store_read(app->store);
    struct hunt_spec spec = hunt_spec_read(db, hunt->id);
    json_t *stored =
        db_row(db, "SELECT coalesce(belief -> 'reverts', '[]') AS \"reverts:json\" FROM hunts WHERE id = ?",
               hunt->id);
    json_t *reverts = json_incref(json_object_get(stored, "reverts"));
    json_decref(stored);
    struct axis *axis;
    struct leg leg;
    int64_t leg_after_job;
    bool is_inside = descent_leg(&leg, &leg_after_job, &spec);
    if (store_end(app->store, db, 0, err) < 0 ||
        (is_inside ? inside_open(&axis, &leg, app, config, hunt, &spec, cancel, err)
                   : axis_open(&axis, app, config, hunt, &spec, reverts, cancel, err)) < 0) {
        json_decref(reverts);
        hunt_spec_clear(&spec);
        return -1;
    }
    struct search *search = g_new(struct search, 1);
    *search = (struct search){
        .hunt_id = hunt->id,
        .spec = spec,
        .axis = axis,
        .reverts = reverts,
        .renumbered_after_job = leg_after_job,
        .respellings = json_object(),
        .problem =
            {
                .goal = hunt->goal,
                .commits = axis->points,
                .commit_count = (int32_t)axis->last + 1,
                .has_neighbours = spec.neighbours,
                .shuffles_neighbours = neighbours_are_shuffled(&spec),
                .can_list_tests = spec.test.list,
                .pause_pool = pause_pool_new(),
                .persists = spec.persists,
                .minimise = spec.minimise && !is_inside,
                .only_samples = hunt->origin == ORIGIN_NIGHTLY,
                .measure_runs = is_inside ? 0 : spec.measure_runs,
                .seed = (uint32_t)hunt->seed,
            },
        .hosts = g_ptr_array_new_with_free_func(g_free),
        .places = places_cache_new(),
        .trials = g_array_new(FALSE, FALSE, sizeof(struct plan_trial)),
        .checked_names = text_tree_new(g_free, NULL),
    };
    JSON_EACH (revert, reverts)
        search->renumbered_after_job = MAX(search->renumbered_after_job, revert_decode(revert).last_job);
    search->problem.given_pauses =
        pause_set_decode(search->problem.pause_pool, hunt_spec_failing_end(&spec, hunt->goal),
                         json_object_get(spec.test.host, "pauses"));
    profile_describe(&search->problem, &search->spec.profile);
    search->planner = planner_new(&search->problem);
    *out = search;
    return 0;
}

void search_close(struct search *search)
{
    if (!search)
        return;
    planner_free(search->planner);
    g_free((void *)search->problem.scenarios);
    g_free((void *)search->problem.knobs);
    search->axis->ops->free(search->axis);
    hunt_spec_clear(&search->spec);
    g_hash_table_unref(search->places);
    pause_pool_free(search->problem.pause_pool);
    g_ptr_array_unref(search->hosts);
    json_decref(search->reverts);
    json_decref(search->respellings);
    g_array_unref(search->trials);
    g_free(search->hunted_signatures);
    g_tree_unref(search->checked_names);
    g_free(search->absence);
    g_free(search);
}

const char *search_label(const struct search *search, int32_t point)
{
    return search->axis->labels ? search->axis->labels[point] : NULL;
}

const char *search_commit(const struct search *search, int32_t point)
{
    return axis_setup(search->axis, point, &(struct plan_variant){.knob = PLAN_NONE}).commit;
}

int search_host_index(struct search *search, const char *host)
{
    guint index;
    if (!host)
        return PLAN_NONE;
    if (g_ptr_array_find_with_equal_func(search->hosts, host, g_str_equal, &index))
        return (int)index;
    g_ptr_array_add(search->hosts, g_strdup(host));
    return (int)search->hosts->len - 1;
}

int search_failing_host(const struct search *search)
{
    for (guint i = 0; i < search->trials->len; i++)
        if (g_array_index(search->trials, struct plan_trial, i).hits > 0)
            return g_array_index(search->trials, struct plan_trial, i).probe.host;
    return PLAN_NONE;
}

const char *search_host_name(const struct search *search, int index)
{
    return index == PLAN_NONE ? NULL : search->hosts->pdata[index];
}
