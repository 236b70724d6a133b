#include "core/plan/trust.h"

/* Two builds that were made further apart may have had different tools and dependencies. */
static const double SAME_TIME_SECONDS = 3600;

int trust_demanded(const struct inquiry *inquiry, const GArray *rounds)
{
    int generation = 0;
    for (size_t i = 0; i < inquiry->evidence->trial_count; i++) {
        const struct plan_probe *probe = &inquiry->evidence->trials[i].probe;
        if (probe->phase == PHASE_BISECT)
            generation = MAX(generation, probe->generation);
    }
    for (guint i = 0; i < rounds->len; i++)
        if (g_array_index(rounds, struct round, i).result == ROUND_FAILED)
            generation = MAX(generation, g_array_index(rounds, struct round, i).generation);
    return generation;
}

static int generation_of(const struct plan_trial *trial)
{
    return trial->clean && !trial->reused ? MAX(trial->probe.generation, 1) : 0;
}

bool trust_holds(const struct plan_trial *trial, int generation)
{
    return generation_of(trial) >= generation;
}

int trust_latest(const struct inquiry *inquiry)
{
    int latest = 1;
    for (size_t i = 0; i < inquiry->evidence->trial_count; i++)
        latest = MAX(latest, generation_of(&inquiry->evidence->trials[i]));
    return latest;
}

struct build {
    int32_t commit;
    int generation;
    double made_at;
    bool hit;
};

/* The hunt's clean builds, in the order in which they were made. */
static GArray *list_builds(const struct plan_evidence *evidence)
{
    GArray *builds = g_array_new(FALSE, FALSE, sizeof(struct build));
    for (size_t i = 0; i < evidence->trial_count; i++) {
        const struct plan_trial *trial = &evidence->trials[i];
        struct build build = {trial->probe.commit, generation_of(trial), trial->ended_at};
        if (!build.generation || trial->status != TRIAL_RAN)
            continue;
        g_array_append_val(builds, build);
        struct build *same = &g_array_index(builds, struct build, 0);
        while (same->commit != build.commit || same->generation != build.generation)
            same++;
        same->hit |= trial->hits > 0;
        if (same != &g_array_index(builds, struct build, builds->len - 1))
            g_array_set_size(builds, builds->len - 1);
    }
    return builds;
}

int trust_for_round(const struct inquiry *inquiry, int32_t one, int32_t other)
{
    const struct plan_evidence *evidence = inquiry->evidence;
    GArray *builds = list_builds(evidence);
    int latest = trust_latest(inquiry), turns = 0;
    bool reuses = false, is_old = false;
    for (guint i = 0; i < builds->len; i++) {
        const struct build *build = &g_array_index(builds, struct build, i);
        turns += i > 0 && build->hit != build[-1].hit;
        if (build->generation == latest && (build->commit == one || build->commit == other)) {
            reuses = true;
            is_old |= evidence->now - build->made_at > SAME_TIME_SECONDS;
        }
    }
    g_array_unref(builds);
    /* If the builds only once turned from passing to failing or back, a dependency that changed explains as much. */
    return latest + (reuses && (is_old || turns < 2));
}

double trust_seconds_at_stake(const struct inquiry *inquiry, int generation)
{
    double clean_seconds = 0;
    bool has_others = false;
    for (size_t i = 0; generation == 0 && i < inquiry->evidence->trial_count; i++) {
        const struct plan_trial *trial = &inquiry->evidence->trials[i];
        has_others |= !trust_holds(trial, 1) && trial->status == TRIAL_RAN;
        clean_seconds = MAX(clean_seconds, trial->setup_seconds);
    }
    return has_others ? clean_seconds : 0;
}
