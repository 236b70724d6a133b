/* A made-up project with a planted flake. Time is counted in plain test runs. */
#pragma once

#include <glib.h>

#include "core/plan/plan.h"

enum { WORLD_MAX_SCENARIOS = 24 };

struct stress {
    double gain, cost, other_rate;
};

struct world_spec {
    enum plan_goal goal;
    int32_t commits;      /* after the old end */
    double before, after; /* the rates on each side of the change */
    double build_cost;
    double other_rate;     /* of an unrelated failure */
    double broken_share;   /* of commits that do not build */
    double merge_chance;   /* at each commit of the main line */
    double suspect_chance; /* that the culprit changes the file that the failure names */
    int32_t culprit;       /* 0 for a random one */
    bool walks_back;
    double spell,
        calm;     /* if set, it fails only in spells; the mean lengths of those and of the gaps, in runs */
    double later; /* if set, a later commit raises the rate to this, and to blame either is right */
    double stale_share; /* of the builds that are not asked to be clean: these fail as the wrong side does */
    int stress_count;
    struct stress stresses[WORLD_MAX_SCENARIOS]; /* scenario i + 1 */
};

struct world {
    struct world_spec spec;
    struct plan_problem problem;
    struct plan_commit *commits;
    int32_t (*parents)[2];
    struct plan_scenario scenarios[WORLD_MAX_SCENARIOS + 1];
    int32_t culprit, second;
    bool *changed, *changed_again; /* by commit: that one or a descendant */
    int64_t *spell_left;           /* runs; negative between spells */
    enum plan_status *status;      /* by commit */
    GRand *random;
    GRand *luck[2]; /* of runs, by `changed`: two policies then meet the same luck, and compare closely */
    /* If set, has the last word on the rate of a trial that is about to run. */
    double (*adjust_rate)(const struct world *world, const struct plan_trial *trial, double rate);
};

enum world_kind {
    WORLD_NEW_FLAKE,
    WORLD_GOT_WORSE,
    WORLD_UNCHANGED,
    WORLD_SPELLS,
    WORLD_OUTAGES,
    WORLD_TWO_STEPS,
    WORLD_STALE,
    WORLD_KINDS
};

enum world_kind world_kind_of(const struct world_spec *spec);
/* Any kind of regression hunt that heisen is meant for. */
struct world_spec world_random_spec(uint32_t seed);
/* One that breaks what the search assumes, with a rate that keeps the hunt short. */
struct world_spec world_rough_spec(uint32_t seed);
struct world *world_new(const struct world_spec *spec, uint32_t seed);
void world_free(struct world *world);
/* Fills in the status and counts of a trial, and returns the time that its runs took. */
double world_run(struct plan_trial *trial, const struct world *world);
/* Whether the belief is a verdict about the change, and whether that verdict is true. */
bool belief_is_decided(const struct plan_belief *belief);
bool world_agrees(const struct world *world, const struct plan_belief *belief);
