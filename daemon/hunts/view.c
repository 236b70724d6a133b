#include "daemon/hunts/view.h"

static const struct field rate_fields[] = {
    FIELD(struct measured_rate, commit),
    FIELD(struct measured_rate, platform),
    FIELD(struct measured_rate, emulated),
    FIELD(struct measured_rate, scenario),
    FIELD(struct measured_rate, stress),
    FIELD(struct measured_rate, variant),
    FIELD(struct measured_rate, runs),
    FIELD(struct measured_rate, hits),
    FIELD(struct measured_rate, passes),
    FIELD(struct measured_rate, others),
    FIELD(struct measured_rate, rate),
    FIELD(struct measured_rate, unbiased),
    {0},
};

static const struct field suspect_fields[] = {
    FIELD(struct hunt_suspect, commit),
    FIELD(struct hunt_suspect, subject),
    FIELD(struct hunt_suspect, author),
    FIELD(struct hunt_suspect, probability),
    {0},
};

static const struct field other_failure_fields[] = {
    FIELD(struct other_failure, cluster),     FIELD(struct other_failure, signature),
    FIELD(struct other_failure, test),        FIELD(struct other_failure, failures),
    FIELD(struct other_failure, still_fails), {0},
};

static const struct field hunt_fields[] = {
    FIELD(struct hunt, cluster_id, .key = "cluster"),
    FIELD_ENUM(struct hunt, goal, hunt_goal_names),
    FIELD_ENUM(struct hunt, origin, hunt_origin_names),
    FIELD_ENUM(struct hunt, state, hunt_state_names),
    FIELD_ENUM(struct hunt, verdict, hunt_verdict_names),
    FIELD(struct hunt, id),
    FIELD(struct hunt, project),
    FIELD(struct hunt, platform),
    FIELD(struct hunt, emulated),
    FIELD(struct hunt, note),
    FIELD(struct hunt, phase),
    FIELD(struct hunt, culprit),
    FIELD(struct hunt, confidence),
    FIELD(struct hunt, runs),
    FIELD(struct hunt, builds),
    FIELD(struct hunt, seconds),
    FIELD(struct hunt, budget_seconds),
    FIELD(struct hunt, created_at),
    FIELD(struct hunt, ended_at),
    FIELD(struct hunt, only_in_parallel),
    {0},
};

static const struct field view_fields[] = {
    FIELD(struct hunt_view, signature),
    FIELD(struct hunt_view, test),
    FIELD(struct hunt_view, match),
    FIELD(struct hunt_view, new),
    FIELD(struct hunt_view, old),
    FIELD(struct hunt_view, hits),
    FIELD(struct hunt_view, reproduced),
    FIELD(struct hunt_view, summary),
    FIELD(struct hunt_view, searched),
    FIELD(struct hunt_view, remaining),
    FIELD(struct hunt_view, suspects),
    FIELD(struct hunt_view, rate_before),
    FIELD(struct hunt_view, rate_after),
    FIELD(struct hunt_view, seconds_to_go),
    FIELD(struct hunt_view, scenario),
    FIELD(struct hunt_view, stress),
    FIELD(struct hunt_view, commits),
    FIELD(struct hunt_view, variant),
    FIELD(struct hunt_view, recipe),
    FIELD(struct hunt_view, workarounds),
    FIELD(struct hunt_view, since_added),
    FIELD(struct hunt_view, exposed),
    FIELD(struct hunt_view, any_seed),
    FIELD(struct hunt_view, only_host),
    FIELD(struct hunt_view, rates),
    FIELD(struct hunt_view, other_failures),
    FIELD(struct hunt_view, files),
    FIELD(struct hunt_view, command),
    {0},
};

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
