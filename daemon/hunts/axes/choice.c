#include "daemon/hunts/axes/choice.h"

#include "daemon/hunts/axes/points.h"
#include "daemon/hunts/axes/timeline.h"

static int open_commits(struct axis **out, struct app *app, const struct config *config,
                        const struct hunt *hunt, struct hunt_spec *spec, const json_t *reverts,
                        const atomic_bool *cancel, struct error *err)
{
    return json_array_size(spec->source.companions)
               ? timeline_open(out, app, config, hunt, spec, cancel, err)
               : commit_axis_open(out, app, config, hunt, spec, reverts, cancel, err);
}

int axis_open(struct axis **out, struct app *app, const struct config *config, const struct hunt *hunt,
              struct hunt_spec *spec, const json_t *reverts, const atomic_bool *cancel, struct error *err)
{
    if (!spec->variable)
        return open_commits(out, app, config, hunt, spec, reverts, cancel, err);
    /* The values are tried where a hunt that only reproduces would run. */
    struct hunt still = *hunt;
    still.goal = GOAL_REPRODUCE;
    struct axis *end;
    if (open_commits(&end, app, config, &still, spec, reverts, cancel, err) < 0)
        return -1;
    struct job_setup setup = axis_setup(end, 0, &(struct plan_variant){.knob = PLAN_NONE});
    *out = points_axis_of_values(setup.commit, setup.pins, spec->variable, spec->values);
    end->ops->free(end);
    return 0;
}
