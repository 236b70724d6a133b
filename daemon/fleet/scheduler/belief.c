#include "daemon/fleet/scheduler/belief.h"

#include <math.h>

#include "core/profile/profile.h"
#include "daemon/fleet/scheduler/probe.h"
#include "daemon/hunts/recipe.h"

enum { DISTRIBUTION_BINS = 256 };
static const double LEAST_SUSPICION = 0.001;

/* To six places; null if it is not a number. */
static json_t *rounded(double value)
{
    return isfinite(value) ? json_real(round(value * 1e6) / 1e6) : json_null();
}

static json_t *top_suspects(const struct search *search, const double *probabilities)
{
    int32_t top[PLAN_MAX_SUSPECTS + 1];
    size_t count = 0;
    for (int32_t commit = 0; probabilities && commit < search->history.count; commit++) {
        if (probabilities[commit] < LEAST_SUSPICION)
            continue;
        size_t place = count;
        for (; place > 0 && probabilities[top[place - 1]] < probabilities[commit]; place--)
            top[place] = top[place - 1];
        top[place] = commit;
        count = MIN(count + 1, PLAN_MAX_SUSPECTS);
    }
    json_t *suspects = json_array();
    for (size_t i = 0; search->repo && i < count; i++) {
        json_t *suspect = repo_describe(search->repo, search->history.ids[top[i]]);
        json_object_set_new(suspect, "probability", rounded(probabilities[top[i]]));
        json_object_set_new(suspect, "position", json_integer(top[i]));
        json_array_append_new(suspects, suspect);
    }
    return suspects;
}

static json_t *distribution(const struct history *history, const double *probabilities)
{
    json_t *bins = json_array();
    int64_t count = MIN(history->count, DISTRIBUTION_BINS);
    for (int64_t bin = 0; probabilities && bin < count; bin++) {
        double sum = 0;
        for (int64_t commit = bin * history->count / count; commit < (bin + 1) * history->count / count;
             commit++)
            sum += probabilities[commit];
        json_array_append_new(bins, rounded(sum));
    }
    return bins;
}

static json_t *workarounds(const json_t *profile, uint64_t switches)
{
    json_t *settings = json_array();
    for (int i = 0; i < PLAN_MAX_SWITCHES; i++) {
        if (!(switches >> i & 1))
            continue;
        json_array_append_new(settings,
                              profile_settings(profile, &(struct plan_variant){.switches = UINT64_C(1) << i,
                                                                               .knob = PLAN_NONE}));
    }
    return settings;
}

static void add_answer(json_t *json, const struct search *search, const struct plan_belief *belief)
{
    const json_t *profile = json_object_get(search->spec, "profile");
    json_t *commits = json_array();
    for (size_t i = 0; search->repo && i < belief->candidate_count; i++)
        json_array_append_new(commits, json_string(search->history.ids[belief->candidates[i]]));
    json_t *variant = variant_to_json(&belief->best, profile);
    json_object_del(variant, "seed");
    const char *only_host =
        belief->verdict == VERDICT_ONE_HOST ? search_host_name(search, belief->only_host) : NULL;
    json_t *recipe = recipe_to_show(search->spec, &belief->best);
    json_object_set_new(recipe, "seen_at", json_text(search->history.ids[belief->seen_at]));
    json_object_set_new(json, "any_seed", json_boolean(belief->any_seed));
    json_object_update_new(
        json, json_pack("{s:o,s:o,s:o,s:o,s:b,s:b,s:s?}", "commits", commits, "variant", variant, "recipe",
                        recipe, "workarounds", workarounds(profile, belief->workarounds), "since_added",
                        belief->since_added, "exposed", belief->exposed, "only_host", only_host));
}

json_t *belief_to_json(const struct search *search, const struct plan_belief *belief, bool final)
{
    const char *scenario =
        profile_scenario_name(json_object_get(search->spec, "profile"), belief->best.scenario);
    /* clang-format off */
    json_t *json = json_pack("{s:i,s:I,s:o,s:o,s:o,s:o,s:o,s:s?,s:o}",
        "searched", search->history.count,
        "remaining", (json_int_t)belief->candidate_count,
        "suspects", top_suspects(search, belief->probabilities),
        "distribution", distribution(&search->history, belief->probabilities),
        "rate_before", rounded(belief->rate_before),
        "rate_after", rounded(belief->rate_after),
        "seconds_to_go", final || belief->seconds_to_go < 0 ? json_null() : rounded(belief->seconds_to_go),
        "scenario", scenario ? scenario : json_get_text(search->spec, "scenario", NULL),
        "stress", recipe_stress(search->spec, &belief->best));
    /* clang-format on */
    if (final)
        add_answer(json, search, belief);
    return json;
}
