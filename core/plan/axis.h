/* An axis is what a search moves along: the commits of a repository, or the values of a knob. Its points are
 * numbered from 0, parents before children.
 *
 * Each hunt has one axis, whose points the planner calls commits. A stage can search another with line.h.
 * To add a kind of axis, write one file with its struct, which starts with a struct axis, and its axis_ops.
 * core/plan/knob.c is a short example. daemon/hunts/axes/choice.c chooses a hunt's axis. */
#pragma once

#include "base/json.h"
#include "core/plan/plan.h"

/* The part of a job that a point can change. It is stored with the job and with its observation. */
struct job_setup {
    const char *commit; /* NULL for a working tree */
    struct plan_variant variant;
    /* From the path of a companion or a submodule to its commit, and from a variable to its value. NULL for none. */
    const json_t *pins;
};

struct axis {
    const struct axis_ops *ops;
    uint64_t last; /* the number of the last point */
    /* Only a hunt's axis lists its points. A knob's are too many, and each follows the one before. */
    const struct plan_commit *points; /* their parents and priors */
    char *const *labels;              /* what people call them; NULL for a working tree */
    bool cut_off;                     /* there are older points than 0, but they cannot be read */
};

/* What a change of the source did to a test, the gravest last. */
enum test_change {
    TEST_KEPT,
    TEST_MAY_SKIP,    /* its file mentions skipping more often */
    TEST_MAY_BE_GONE, /* a file lost its name, or its list of cases changed */
    TEST_REMOVED,     /* no file has its name outside a comment */
};

struct axis_ops {
    /* Changes setup so that its job runs at the point. The axis lends any text. */
    void (*apply)(const struct axis *axis, uint64_t point, struct job_setup *setup);
    /* Finds the point at which a job ran, perhaps for another hunt. False if it is not on this axis. */
    bool (*locate)(uint64_t *point, const struct axis *axis, const struct job_setup *setup);

    /* Only a hunt's axis needs these two. A description is an object with the label as its "commit". */
    json_t *(*describe)(const struct axis *axis, uint64_t point);
    void (*free)(struct axis *axis);
    /* Optional. Compares a test's source at the first point and the last. */
    enum test_change (*change_of_test)(const struct axis *axis, const char *test);
    /* Optional. Gives the place at the point that corresponds to one at the commit, for the caller to free. False if
     * it is gone: *out is then the nearest place, or NULL. */
    bool (*carry_place)(char **out, const struct axis *axis, uint64_t point, const char *place,
                        const char *commit);
    /* Optional. Appends the places at which the point's source differs from the other's. */
    void (*add_changes)(json_t *places, const struct axis *axis, uint64_t point, uint64_t other);
};

static inline struct job_setup axis_setup(const struct axis *axis, uint64_t point,
                                          const struct plan_variant *variant)
{
    struct job_setup setup = {.variant = *variant};
    axis->ops->apply(axis, point, &setup);
    return setup;
}
