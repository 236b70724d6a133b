#include "daemon/fleet/scheduler/probe.h"

#include "core/profile/pause.h"
#include "daemon/hunts/hunts.h"
#include "daemon/hunts/listing.h"

struct stored_set {
    const char *commit;
    json_t *pauses;
};

struct stored_variant {
    const char *scenario;
    int64_t dropped, switches;
    int knob;
    int64_t knob_low, knob_high, seed;
    bool neighbours, apart;
    struct stored_set held, near;
    bool explores;
};

struct stored_probe {
    enum plan_phase phase;
    struct stored_variant variant;
    int64_t runs;
    bool stop_at_failure, alone;
    const char *host;
    int generation;
    struct plan_round round;
    bool warms_up;
};

static const struct field set_fields[] = FIELDS(struct stored_set, commit, pauses);

static const struct field variant_fields[] =
    FIELDS(struct stored_variant, scenario, dropped, switches, knob, knob_low, knob_high, seed, neighbours,
           OPTIONAL(apart), NESTED(held, set_fields, .if_zero = ZERO_OMITTED),
           NESTED(near, set_fields, .if_zero = ZERO_OMITTED), OPTIONAL(explores));

static const char *const scope_names[] = {"all", "older", "newer", NULL};

static const struct field counts_fields[] = FIELDS(struct plan_counts, hits, passes);

static const struct field round_fields[] =
    FIELDS(struct plan_round, number, failures, ENUM(scope, scope_names), high, low,
           NESTED(high_side, counts_fields), NESTED(low_side, counts_fields), search_odds, odds);

static const struct field probe_fields[] =
    FIELDS(struct stored_probe, ENUM(phase, hunt_phase_names), NESTED(variant, variant_fields), runs,
           stop_at_failure, alone, OPTIONAL(generation), NESTED(round, round_fields, .if_zero = ZERO_OMITTED),
           OPTIONAL(warms_up), OPTIONAL(host));

static struct stored_set store_set(const struct pause_set *set)
{
    return (struct stored_set){set ? set->commit : NULL, pause_set_encode(set)};
}

static void stored_variant_clear(struct stored_variant *variant)
{
    json_decref(variant->held.pauses);
    json_decref(variant->near.pauses);
}

static struct stored_variant store_variant(const struct plan_variant *v, const struct profile *profile)
{
    return (struct stored_variant){profile_scenario_name(profile, v->scenario),
                                   (int64_t)v->dropped,
                                   (int64_t)v->switches,
                                   v->knob,
                                   (int64_t)v->knob_low,
                                   (int64_t)v->knob_high,
                                   v->seed,
                                   v->neighbours,
                                   v->apart,

                                   .held = store_set(v->pauses),
                                   .near = store_set(v->near),
                                   .explores = v->explores};
}

json_t *variant_to_json(const struct plan_variant *variant, const struct profile *profile)
{
    struct stored_variant stored = store_variant(variant, profile);
    json_t *object = record_encode(&stored, variant_fields);
    selection_store(object, &variant->selection);
    stored_variant_clear(&stored);
    return object;
}

json_t *probe_to_json(const struct plan_probe *probe, const struct profile *profile, const char *host)
{
    struct stored_probe stored = {probe->phase,      store_variant(&probe->variant, profile),
                                  probe->runs,       probe->stop_at_failure,
                                  probe->alone,      host,
                                  probe->generation, probe->round,
                                  probe->warms_up};
    json_t *object = record_encode(&stored, probe_fields);
    selection_store(json_object_get(object, "variant"), &probe->variant.selection);
    stored_variant_clear(&stored.variant);
    return object;
}

bool probe_from_json(struct plan_probe *out, const json_t *stored, const struct profile *profile,
                     struct pause_pool *pool)
{
    struct stored_probe probe = {.variant.knob = PLAN_NONE};
    record_decode(&probe, probe_fields, stored);
    const struct stored_variant *v = &probe.variant;
    int scenario = v->scenario ? profile_scenario_index(profile, v->scenario) : 0;
    *out = (struct plan_probe){
        .phase = probe.phase,
        .variant = {scenario, v->dropped, v->switches, v->knob, v->knob_low, v->knob_high, (uint32_t)v->seed,
                    v->neighbours, selection_load(json_object_get(stored, "variant")), v->apart},
        .runs = probe.runs,
        .stop_at_failure = probe.stop_at_failure,
        .alone = probe.alone,
        .generation = probe.generation,
        .round = probe.round,
        .warms_up = probe.warms_up,
    };
    out->variant.pauses = pause_set_decode(pool, v->held.commit, v->held.pauses);
    out->variant.near = pause_set_decode(pool, v->near.commit, v->near.pauses);
    out->variant.explores = v->explores;
    return scenario != PLAN_NONE;
}
