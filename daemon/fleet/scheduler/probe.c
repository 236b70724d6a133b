#include "daemon/fleet/scheduler/probe.h"

#include <glib.h>

#include "base/record.h"
#include "core/profile/profile.h"
#include "daemon/hunts/hunts.h"

json_t *variant_to_json(const struct plan_variant *variant, const json_t *profile)
{
    return json_pack("{s:s?,s:I,s:I,s:i,s:I,s:I,s:I,s:b,s:o*}", "scenario",
                     profile_scenario_name(profile, variant->scenario), "dropped",
                     (json_int_t)variant->dropped, "switches", (json_int_t)variant->switches, "knob",
                     variant->knob, "knob_low", (json_int_t)variant->knob_low, "knob_high",
                     (json_int_t)variant->knob_high, "seed", (json_int_t)variant->seed, "neighbours",
                     variant->neighbours, "apart", variant->apart ? json_true() : NULL);
}

json_t *probe_to_json(const struct plan_probe *probe, const json_t *profile, const char *host)
{
    return json_pack("{s:s,s:o,s:I,s:b,s:b,s:s*}", "phase", hunt_phase_names[probe->phase], "variant",
                     variant_to_json(&probe->variant, profile), "runs", (json_int_t)probe->runs,
                     "stop_at_failure", probe->stop_at_failure, "alone", probe->alone, "host", host);
}

bool probe_from_json(struct plan_probe *out, const json_t *stored, const json_t *profile)
{
    const json_t *variant = json_object_get(stored, "variant");
    const char *scenario = json_get_text(variant, "scenario", NULL);
    *out = (struct plan_probe){
        .variant =
            {
                .scenario = scenario ? profile_scenario_index(profile, scenario) : 0,
                .dropped = (uint64_t)json_get_int(variant, "dropped", 0),
                .switches = (uint64_t)json_get_int(variant, "switches", 0),
                .knob = (int)json_get_int(variant, "knob", PLAN_NONE),
                .knob_low = (uint64_t)json_get_int(variant, "knob_low", 0),
                .knob_high = (uint64_t)json_get_int(variant, "knob_high", 0),
                .seed = (uint32_t)json_get_int(variant, "seed", 0),
                .neighbours = json_get_bool(variant, "neighbours"),
                .apart = json_get_bool(variant, "apart"),
            },
        .runs = json_get_int(stored, "runs", 0),
        .stop_at_failure = json_get_bool(stored, "stop_at_failure"),
        .alone = json_get_bool(stored, "alone"),
    };
    out->phase = (enum plan_phase)MAX(0, enum_parse(hunt_phase_names, json_get_text(stored, "phase", NULL)));
    return out->variant.scenario != PLAN_NONE;
}
