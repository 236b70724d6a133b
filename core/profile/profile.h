/* Stress profiles, and what a planner's variant means in one.
 *
 * A setting is a string: "NAME=value" for the environment, "-option" for the runtime, "build:NAME=value" for
 * the build, "host:NAME=value" for pressure on the machine.
 *
 * Loading a profile's YAML gives its stored form: JSON that a hunt keeps in its spec, and that struct profile
 * borrows from. Scenarios are stored as arrays, because the planner knows each by its index. */
#pragma once

#include "base/error.h"
#include "base/job.h"
#include "core/plan/plan.h"

/* A named set of settings. */
struct scenario {
    const char *name;
    json_t *settings;
    bool from_report; /* the CI job that failed ran under it */
};

/* A setting with a number in it, whose range a hunt narrows down. */
struct knob {
    const char *setting;
    int64_t low, high;
};

/* How options reach the runtime, and how it refuses them. Any member may be NULL. */
struct runtime {
    const char *variable; /* that it reads options from */
    json_t *programs;     /* that take options as arguments, if there is no variable */
    json_t *first;        /* options that come before all others */
    json_t *merge;        /* prefixes whose options must be joined into one */
    json_t *harnesses;    /* of struct harness, by name */
    /* These are regular expressions. */
    json_t *refusals; /* for output of a failed run */
    json_t *ignores;  /* for output which says that a setting had no effect */
    json_t *rivals;   /* each for options of which only the last counts */
    const char *echo; /* for output which shows the options that it got from its variable */
};

struct profile {
    json_t *scenarios; /* of struct scenario: those that a hunt tries */
    json_t *spare;     /* of struct scenario: those that it tries only if a report names them */
    json_t *switches;  /* settings that each turn a part of the runtime off */
    json_t *knobs;     /* of struct knob */
    json_t *accepts;   /* regular expressions for other settings that a report may name */
    json_t *lists;     /* for each variable that holds a list, its separator */
    struct runtime runtime;
};

extern const struct field profile_fields[], runtime_fields[], scenario_fields[];

/* The object may be NULL. */
struct profile profile_decode(const json_t *stored);
struct scenario scenario_decode(const json_t *stored);
struct knob knob_decode(const json_t *stored);

/* These three give a stored form. A plain profile has no stress at all. */
json_t *profile_plain(void);
/* For an unknown name, the error is ERR_NOT_FOUND and lists the known ones. */
int profile_builtin(json_t **out, const char *name, struct error *err);
int profile_parse(json_t **out, const char *file_name, const char *text, size_t size, struct error *err);
/* Marks the scenario that a failing job used, adding it if need be; this changes the stored form. Settings that the profile does not
 * declare, or with values that are not plainly data, are ignored: they come from a report. */
void profile_adopt(struct profile *profile, const json_t *reported_settings);

/* Fills the scenarios, switches and knobs of problem. Free its two arrays with g_free(). */
void profile_describe(struct plan_problem *problem, const struct profile *profile);
/* NULL for scenario 0. */
const char *profile_scenario_name(const struct profile *profile, int scenario);
/* Whether it bends time, which can make a sound test miss its deadline. */
bool profile_bends_time(const struct profile *profile, int scenario);
/* PLAN_NONE if there is none. */
int profile_scenario_index(const struct profile *profile, const char *name);
/* The settings of a variant, with its seed and knob filled in. */
json_t *profile_settings(const struct profile *profile, const struct plan_variant *variant);
/* Changes build and test so that they run under settings. What they pointed to is left alone: both get an env of
 * their own, and the result holds all that they newly borrow. */
json_t *profile_apply(struct job_build *build, struct job_test *test, const struct profile *profile,
                      const json_t *settings);
