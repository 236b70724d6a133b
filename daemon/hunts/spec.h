/* A hunt's spec: what it runs, at which commits, and what counts as a hit. It is fixed when the hunt is created,
 * except that new and old become full commit ids when the hunt first runs, and that it may gain a listing,
 * a profile and a descent. */
#pragma once

#include "base/job.h"
#include "core/profile/profile.h"
#include "daemon/common/store/db.h"

/* Members borrow their text and JSON, from storage or from whatever outlives the spec. */
struct hunt_spec {
    /* As in a job, before the planner's stress is applied. A timeout of 0 is none, and a negative one is the default. */
    struct job_source source;
    struct job_build build;
    struct job_test test;
    json_t *neighbours; /* words that run the test among the tests that ran beside it in CI */
    json_t *isolation;  /* variables that keep the test on the checkout's own code */
    json_t *listing;    /* a struct test_listing, once test.list has run */
    struct profile profile;
    bool adds_stress;         /* no profile was asked for, so it gets one if the failure is too rare */
    const char *added_stress; /* the names of the profiles that it then got */
    const char *scenario;     /* with stress: the settings that build and test already have */
    json_t *stress;

    const char *new;      /* the revision at the new end; NULL for a working tree */
    json_t *old;          /* revisions at the old end */
    bool pinned;          /* both are full ids, which the daemon's clone has */
    bool pull_request;    /* a person allowed new, which may be on none of the project's branches */
    int64_t guess_from;   /* if the old end is a guess, the failure to start over from should it be wrong */
    json_t *old_pins;     /* as source.pins, at the old end; a companion that has none goes by the date */
    const char *variable; /* instead of commits, search the values of this, at the new end */
    json_t *values;       /* from one that passes to one that fails */
    json_t *descent;      /* daemon/fleet/scheduler/descent.h */

    const char *match;                /* if set, a hit is a failed run that prints this */
    json_t *keys;                     /* the first of these signatures to be seen is hunted; NULL for any */
    const char *test_name, *job_name; /* as CI gave them */

    json_t *labels;       /* which workers may run it */
    const char *build_on; /* and on which platform it is built */
    bool minimise;
    bool persists; /* the whole budget may go on making it fail */
    int64_t measure_runs;
    int jobs;                /* the most that may run at once */
    const char *environment; /* a digest of whatever else the results depend on */

    json_t *storage; /* an array of what the spec owns */
};

/* Takes object. NULL gives an empty spec. */
struct hunt_spec hunt_spec_decode(json_t *object);
json_t *hunt_spec_encode(const struct hunt_spec *spec);
/* The spec of a stored hunt; an empty one if there is no such hunt. */
struct hunt_spec hunt_spec_read(struct db *db, int64_t hunt_id);
/* Accepts a zeroed spec. */
void hunt_spec_clear(struct hunt_spec *spec);

/* Takes value and returns it, to last as long as the spec. */
json_t *hunt_spec_keep(struct hunt_spec *spec, json_t *value);
/* A copy of text that lasts as long as the spec, or NULL for NULL. */
const char *hunt_spec_copy(struct hunt_spec *spec, const char *text);

/* Makes its builds differ from those of every other hunt. */
void hunt_spec_forget_builds(struct hunt_spec *spec);

/* Writes both timeouts into an encoded spec or recipe, since the codec of a job leaves out 0. */
void hunt_spec_encode_timeouts(json_t *object, double build_s, double test_s);

/* The commit that is known to fail, or NULL for a working tree. */
const char *hunt_spec_failing_end(const struct hunt_spec *spec, enum plan_goal goal);
