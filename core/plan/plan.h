/* What a hunt does next: a pure function of its problem and its evidence. Commits, scenarios and hosts are
 * indexes. A "commit" is any point of the hunt's axis (axis.h). */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "core/plan/pauses.h"

enum {
    PLAN_MAX_SETTINGS = 64,
    PLAN_MAX_SWITCHES = 64,
    PLAN_MAX_SUSPECTS = 10,
    PLAN_MAX_KEPT_TESTS = 8,
    PLAN_NONE = -1
};

enum plan_goal {
    GOAL_REPRODUCE, /* the rate at the last commit, under the best scenario */
    GOAL_CULPRIT,   /* the commit from which it fails more */
    GOAL_FIX,       /* the commit from which it fails less; commit 0 is known to fail */
    GOAL_VERIFY,    /* whether the last commit is free of the failure that commit 0 has */
};

struct plan_commit {
    const int32_t *parents; /* earlier indexes, the first parent first */
    int32_t parent_count;
    bool boundary; /* an old end that was given, or its ancestor: can be run, cannot be the answer */
    bool suspect;  /* changes a file that the failure names */
    int32_t ci_hits, ci_passes; /* on the hunt's platform */
    bool failed_in_ci;          /* on any platform, here or in history that the axis leaves out before it */
};

struct plan_scenario {
    int setting_count;
    int build;     /* scenarios with the same number share builds; 0 is the plain build */
    bool seeded;   /* takes a random seed */
    bool shuffles; /* its seed orders the tests, and so means something else at each commit */
    bool
        needs_failure; /* it can make a sound test fail, so it is tried only once the hunted failure is known */
    bool from_report;   /* what the failing job used, so the place to start */
    uint64_t exploring; /* bit i: setting i draws random pauses, unless the variant has its own */
};

struct plan_knob {
    uint64_t low, high; /* inclusive */
    bool is_range; /* takes a range of values; otherwise only an upper limit, with the lower one at low */
};

/* Fixed for the life of a planner, which borrows it. */
struct plan_problem {
    enum plan_goal goal;
    /* Parents before children; the last is the new end. With no boundary among them, the hunt walks back. */
    const struct plan_commit *commits;
    int32_t commit_count;
    const struct plan_scenario *scenarios; /* scenario 0 has no settings */
    int scenario_count;
    int switch_count; /* settings that may make the failure go away */
    const struct plan_knob *knobs;
    int knob_count;
    bool has_neighbours;           /* the test can also be run among the tests that ran beside it in CI */
    struct pause_pool *pause_pool; /* has every set of pauses in the evidence, and gains more */
    const struct pause_set *given_pauses; /* of every run whose variant has none; or NULL */
    bool persists;                        /* the whole budget may go on making it fail */
    bool shuffles_neighbours;             /* they then run in the order of a seed */
    bool can_list_tests;
    bool minimise;
    bool only_samples;    /* the runs look for failures, and whether heisen makes them is for a later hunt */
    int64_t measure_runs; /* size of the fixed batch that gives the rate to show; 0 for none */
    uint32_t seed;
};

enum plan_selection_use {
    SELECTION_NONE,
    SELECTION_LISTS, /* all tests run, and the job also lists them */
    SELECTION_NAMED,
};

/* Which neighbours run. Each is known by its distance before the hunted test, from 1; those that are listed after it
 * are the farthest. */
struct plan_selection {
    enum plan_selection_use use;
    int32_t nearest;                   /* all up to this distance */
    int32_t kept[PLAN_MAX_KEPT_TESTS]; /* and these; 0 is none */
};

/* One way to run the test. */
struct plan_variant {
    int scenario;
    uint64_t dropped;  /* bit i: the scenario's setting i is left out */
    uint64_t switches; /* bit i: switch i is added */
    int knob;          /* or PLAN_NONE */
    uint64_t knob_low, knob_high;
    uint32_t seed; /* of a seeded scenario */
    bool neighbours;
    struct plan_selection selection;
    bool apart; /* every run is alone, for a rate that heisen's other runs have no part in */
    const struct pause_set *pauses; /* or NULL. The axis carries them to the commit that is run. */
    bool explores;                  /* each run also draws random pauses */
    const struct pause_set *near;   /* whose places those favour; or NULL */
};

enum plan_phase {
    PHASE_REPRODUCE,
    PHASE_AMPLIFY,
    PHASE_BISECT,
    PHASE_PROVE, /* the only runs that count in a proof */
    PHASE_CONFIRM,
    PHASE_MINIMISE,
    PHASE_MEASURE, /* fixed-size batches of a variant already chosen: the only source of shown rates */
    PHASE_VERIFY,
};

/* The commits among which a change is sought: all of them, and then those on each side of the first one found. */
enum plan_scope { SCOPE_ALL, SCOPE_OLDER, SCOPE_NEWER };

struct plan_counts {
    double hits, passes;
};

/* A round of a proof tests whether one commit fails more than another. Its terms are fixed before its first run, and
 * each of its jobs carries them. */
struct plan_round {
    int number;   /* from 1; 0 in a job that is part of no proof */
    int failures; /* of the rounds before it */
    enum plan_scope scope;
    int32_t high, low; /* the commit that should fail more, and the other */
    struct plan_counts high_side,
        low_side;       /* what the search saw: it shapes the bets, and counts for nothing */
    double search_odds; /* that the search was right */
    double odds;        /* against luck, that the round must reach */
};

/* A job to do. */
struct plan_probe {
    enum plan_phase phase;
    int32_t commit;
    struct plan_variant variant;
    int64_t runs;
    bool stop_at_failure; /* of any kind: a worker cannot tell a hit from another failure */
    bool alone;           /* with nothing else running on its worker */
    int host;             /* or PLAN_NONE for any */
    /* 0 if any build will do. Otherwise this hunt must have made it from clean, under this number. Builds that it
     * makes for other jobs have the number 1. */
    int generation;
    struct plan_round round;
    bool
        warms_up; /* in a round: it is there to get the build, so no coin chose it and its runs do not count */
};

enum plan_status {
    TRIAL_RAN,
    TRIAL_UNTESTABLE, /* the commit does not build */
    TRIAL_ABSENT,     /* the test does not exist there, or is disabled */
};

/* A job that was done, perhaps only in part, and perhaps for an earlier hunt. */
struct plan_trial {
    struct plan_probe probe; /* host is where it ran */
    enum plan_status status;
    int64_t hits, passes, others;
    /* Among the others, for GOAL_VERIFY: failures of the hunted test in another form; and failures that commit 0
     * has not shown, which may hide the hunted one. */
    int64_t other_forms, doubts;
    const struct pause_set *found; /* the pauses that held a thread in a hit; or NULL */
    bool unreached;                /* a given pause is gone from the commit, or held no thread */
    bool reused;                   /* from an earlier hunt */
    bool clean;                    /* its own hunt made its build, from clean */
    double ended_at;               /* in seconds on the clock */
    int concurrency;
    double run_seconds;
    double setup_seconds; /* checkout and build; next to nothing if the build was cached */
};

struct plan_build {
    int32_t commit;
    int build;
};

/* The counts of the tests that run beside the hunted one. */
struct plan_tests {
    bool are_listed;
    int32_t earlier, others;
};

struct plan_evidence {
    const struct plan_trial *trials; /* oldest first */
    size_t trial_count;
    const struct plan_probe *in_flight;
    size_t in_flight_count;
    const struct plan_build *cached;
    size_t cached_count;
    const int *hosts; /* that can take a job now */
    size_t host_count;
    struct plan_tests tests;
    int slots;           /* jobs that can run at once */
    bool failure_known;  /* false while a hunt for whatever fails first has seen nothing fail */
    double now;          /* by the clock of the trials' ended_at */
    bool failure_given;  /* by its signatures, even if it is not yet known which of them is the one */
    double seconds_left; /* of the budget, in machine time; at 0 or less the hunt must end */
};

enum plan_verdict {
    VERDICT_NONE = -1, /* of a hunt that has not finished; the planner never gives it */
    VERDICT_INCONCLUSIVE,
    VERDICT_NOT_REPRODUCED,
    VERDICT_REPRODUCED,
    VERDICT_CULPRIT, /* for GOAL_FIX, the commit that fixed it */
    VERDICT_RANGE,
    VERDICT_NO_CHANGE,
    VERDICT_ONE_HOST, /* only one host shows the failure */
    VERDICT_FIXED,
    VERDICT_NOT_FIXED,
    VERDICT_UNTESTABLE, /* the end that must be run does not build, or its test does not run */
};

/* The runs that decided a blame, of the suspect and of the commits that it rests on. */
struct plan_proof {
    int32_t suspect;
    struct plan_variant variant;
    int controls; /* 0 if there is no proof */
    int64_t hits, runs, control_hits, control_runs;
    double confidence;
};

/* What is believed so far: progress while the hunt goes on, and the answer at its end. */
struct plan_belief {
    enum plan_verdict verdict;
    double confidence;
    const double *probabilities; /* of being the answer, for each commit; or NULL */
    const int32_t *candidates;   /* the commits that remain, oldest first */
    size_t candidate_count;
    double rate_before, rate_after; /* the search's estimates under the best variant */
    struct plan_variant best;       /* minimised, if that was asked for and done */
    uint64_t workarounds;           /* bit i: switch i makes the failure go away */
    struct plan_proof proof;
    struct plan_proof other_change; /* a second commit at which the rate rose */
    int64_t runs_to_prove;          /* a guess, while a proof is under way */
    bool contradicted;              /* CI saw the failure where the verdict says that it should not */
    int32_t contradicted_at;
    bool steady;           /* on the side that fails, every run did */
    bool since_added;      /* the test has failed for as long as it has existed */
    bool exposed;          /* the culprit's parent can fail too */
    bool older_race;       /* under pauses, the old end fails too */
    bool only_in_parallel; /* it does not fail without heisen's other runs beside it */
    bool untried_alone;    /* every hit came beside other runs, and too few ran alone to tell */
    int32_t seen_at;       /* the commit to reproduce it at: the failing end, unless only others have hit */
    int only_host;         /* for VERDICT_ONE_HOST */
    bool any_seed;         /* the best variant draws a fresh seed for each job; best.seed is one that hit */
    double seconds_to_go;  /* a guess, in machine time; negative for none */
};

enum plan_action { PLAN_PROBE, PLAN_WAIT, PLAN_FINISH };

struct plan_step {
    enum plan_action action; /* PLAN_WAIT only with jobs in flight */
    enum plan_phase phase;
    struct plan_probe probe;
    struct plan_belief belief; /* its arrays belong to the planner, until the next call */
};

struct planner;

struct planner *planner_new(const struct plan_problem *problem);
/* The planner keeps only caches: a new one takes the same step from the same evidence. */
void planner_step(struct plan_step *out, struct planner *planner, const struct plan_evidence *evidence);
void planner_free(struct planner *planner);
