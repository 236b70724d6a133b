#include "daemon/hunts/view.h"

static const struct field rate_fields[] =
    FIELDS(struct measured_rate, commit, platform, emulated, scenario, stress, neighbours, variant, runs,
           hits, passes, others, rate, unbiased);

static const struct field suspect_fields[] =
    FIELDS(struct hunt_suspect, commit, subject, author, probability, path);

const struct field hunt_proof_fields[] =
    FIELDS(struct hunt_proof, commit, hits, runs, parents, parent_hits, parent_runs, scenario, stress);

static const struct field within_fields[] =
    FIELDS(struct hunt_within, path, commits, suspects, NESTED(proof, hunt_proof_fields));

static const struct field other_failure_fields[] =
    FIELDS(struct other_failure, cluster, signature, test, failures, still_fails);

static const struct field hunt_fields[] =
    FIELDS(struct hunt, KEYED(cluster_id, "cluster"), ENUM(goal, hunt_goal_names),
           ENUM(origin, hunt_origin_names), ENUM(state, hunt_state_names), ENUM(verdict, hunt_verdict_names),
           id, project, platform, emulated, note, phase, culprit, confidence, runs, builds, seconds,
           budget_seconds, created_at, ended_at, only_in_parallel);

static const struct field view_fields[] = FIELDS(
    struct hunt_view, signature, test, match, new, old, hits, reproduced, summary, searched, remaining,
    suspects, rate_before, rate_after, seconds_to_go, scenario, stress, commits, variant, recipe, workarounds,
    polluters, added_stress, NESTED(proof, hunt_proof_fields), NESTED(other_change, hunt_proof_fields),
    NESTED(within, within_fields), pins, variable, contradicted_at, steady, since_added, exposed, any_seed,
    only_host, rates, other_failures, files, pauses, unpaused, command);

struct hunt_view hunt_view_decode(const json_t *object)
{
    struct hunt_view view = {
        .hunt = {.project = "", .platform = "", .verdict = VERDICT_NONE}, .seconds_to_go = -1, .summary = ""};
    record_decode(&view.hunt, hunt_fields, object);
    record_decode(&view, view_fields, object);
    view.best = measured_rate_decode(json_object_get(object, "best"));
    return view;
}

struct measured_rate measured_rate_decode(const json_t *object)
{
    const json_t *interval = json_object_get(object, "interval");
    struct measured_rate rate = {.platform = "",
                                 .low = json_number_value(json_array_get(interval, 0)),
                                 .high = json_number_value(json_array_get(interval, 1))};
    record_decode(&rate, rate_fields, object);
    return rate;
}

struct hunt_suspect hunt_suspect_decode(const json_t *object)
{
    struct hunt_suspect suspect = {.commit = "", .subject = "", .author = ""};
    record_decode(&suspect, suspect_fields, object);
    return suspect;
}

struct other_failure other_failure_decode(const json_t *object)
{
    struct other_failure failure = {.cluster = "", .signature = ""};
    record_decode(&failure, other_failure_fields, object);
    return failure;
}

bool hunt_view_has_inner_answer(const struct hunt_view *view)
{
    return view->within.path && !json_equal(view->within.commits, view->commits);
}
