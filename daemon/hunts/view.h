/* A hunt as the API shows it (daemon/views/hunt.h), decoded for code that reads it. Each struct borrows from its
 * JSON, which may be NULL. */
#pragma once

#include "base/record.h"
#include "daemon/hunts/hunts.h"

/* How often the hunted failure showed in some runs. */
struct measured_rate {
    const char *commit, *platform; /* the commit is NULL for a working tree */
    bool emulated;
    const char *scenario;
    json_t *stress;
    bool neighbours; /* the test ran among others */
    json_t *variant; /* only while the view is being made */
    int64_t runs, hits, passes, others;
    double rate, low, high; /* the last two bound its 95% interval */
    bool unbiased;          /* the runs were a batch of a size that was fixed beforehand */
};

struct hunt_suspect {
    const char *commit, *subject, *author;
    double probability;
    const char *path; /* of the submodule or companion that it is a commit of; or NULL */
};

/* The runs that decided a blame: at the commit, and at its parents. */
struct hunt_proof {
    const char *commit; /* NULL if there is no proof */
    int64_t hits, runs;
    int parents;
    int64_t parent_hits, parent_runs;
    const char *scenario;
    json_t *stress; /* NULL if each run drew a seed of its own */
};
extern const struct field hunt_proof_fields[];

/* A failure that the hunt's runs met besides the hunted one. */
struct other_failure {
    const char *cluster, *signature, *test;
    int64_t failures;
    bool still_fails; /* it is the hunted test's own, at the commit whose fix is in question */
};

/* The answer inside another repository: a submodule that the culprit moves, or the companion that the culprit is in. */
struct hunt_within {
    const char *path; /* NULL if there is none */
    json_t *commits, *suspects;
    struct hunt_proof proof;
};

struct hunt_view {
    struct hunt hunt; /* members that the API does not show are zero */
    const char *signature, *test, *match, *new;
    json_t *old;
    const char *variable; /* whose values are searched instead of commits */
    int64_t hits;
    bool reproduced;
    const char *summary;

    /* The planner's belief so far. */
    int64_t searched, remaining; /* commits */
    json_t *suspects;            /* of struct hunt_suspect, the likeliest first */
    double rate_before, rate_after;
    double seconds_to_go; /* negative if there is no guess */
    const char *scenario;
    json_t *stress;
    const char *added_stress; /* the profiles that the hunt chose by itself */

    /* The answer of a finished hunt. */
    json_t *commits;     /* the ids of those that remain, oldest first */
    json_t *variant;     /* only while the view is being made */
    json_t *recipe;      /* for recipe_decode() */
    json_t *workarounds; /* lists of settings */
    struct hunt_proof proof, other_change;
    struct hunt_within within;
    json_t *pins;                /* those of the failing end, as in struct job_setup */
    const char *contradicted_at; /* where CI saw the failure although the verdict says that it should not */
    bool steady, since_added, exposed, any_seed;
    json_t *polluters; /* the other tests that it takes, in order; NULL unless they were narrowed down */
    const char *only_host;

    /* What the runs of a hunt that has ended showed. */
    json_t *rates; /* of struct measured_rate */
    struct measured_rate best;
    json_t *other_failures; /* of struct other_failure */
    json_t *files;          /* of {id, name, size} */
    json_t *pauses;         /* of struct job_pause, with their source lines */
    json_t *unpaused;       /* a struct measured_rate of the runs with no stress */
    const char *command;    /* the shell line that replays it */
};

/* Text that every hunt, rate, suspect or failure has is "" if it is missing, and any other is NULL. */
struct hunt_view hunt_view_decode(const json_t *object);
struct measured_rate measured_rate_decode(const json_t *object);
struct hunt_suspect hunt_suspect_decode(const json_t *object);
struct other_failure other_failure_decode(const json_t *object);
/* Whether the culprit is a step that moves a submodule, and within has the closer answer. */
bool hunt_view_has_inner_answer(const struct hunt_view *view);
