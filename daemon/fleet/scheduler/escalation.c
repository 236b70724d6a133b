#include "daemon/fleet/scheduler/escalation.h"

#include "core/plan/rarity.h"
#include "core/profile/combine.h"
#include "core/profile/detect.h"
#include "daemon/hunts/wording.h"

bool escalation_is_due(const struct search *search, const struct plan_evidence *evidence,
                       const struct plan_step *step)
{
    if (!search->spec.adds_stress || search->problem.goal == GOAL_REPRODUCE || evidence->seconds_left <= 0)
        return false;
    return step->action == PLAN_FINISH ? step->belief.verdict == VERDICT_NOT_REPRODUCED
                                       : rarity_is_prohibitive(&search->problem, evidence);
}

static const char *choose_profiles(struct db *db, const struct search *search)
{
    char *failure = db_text(
        db,
        "SELECT s.line || ' ' || s.files || ' ' || coalesce((SELECT unzstd(e.excerpt)"
        "  FROM failures f JOIN evidence e ON e.id = f.evidence_id WHERE f.signature_id = s.id LIMIT 1), '')"
        " FROM hunts h CROSS JOIN clusters c ON c.id = h.cluster_id"
        " CROSS JOIN signatures s ON s.cluster_id = c.current_id WHERE h.id = ? LIMIT 1",
        search->hunt_id);
    char *command = wording_list(search->spec.test.argv);
    const char *profiles = profile_detect(failure, command);
    g_free(command);
    g_free(failure);
    return profiles;
}

int escalation_store(struct db *db, const struct search *search, struct error *err)
{
    const char *names = choose_profiles(db, search);
    json_t *profile;
    if (profile_combine(&profile, names, err) < 0)
        return -1;
    struct hunt_spec spec = hunt_spec_read(db, search->hunt_id);
    spec.profile = profile_decode(hunt_spec_keep(&spec, profile));
    spec.adds_stress = false;
    spec.added_stress = names;
    json_t *stored = hunt_spec_encode(&spec);
    hunt_set_spec(db, search->hunt_id, stored);
    hunt_replan(db, search->hunt_id);
    json_decref(stored);
    hunt_spec_clear(&spec);
    return 0;
}

static bool has_untried_scenarios(const struct search *search)
{
    for (int i = 0; i < search->problem.scenario_count; i++)
        if (search->problem.scenarios[i].needs_failure)
            return true;
    return false;
}

char *escalation_remark(struct db *db, const struct search *search, const struct plan_belief *belief,
                        bool local)
{
    const struct hunt_spec *spec = &search->spec;
    if (spec->added_stress)
        return wording_added_stress(spec->added_stress);
    if (!local || belief->verdict != VERDICT_NOT_REPRODUCED)
        return NULL;
    if (spec->adds_stress && search->problem.goal == GOAL_REPRODUCE && !spec->test.host)
        return g_strdup_printf("to make it likelier, try --stress %s --budget 5m%s",
                               choose_profiles(db, search),
                               spec->neighbours ? "" : "; if it failed among other tests, --neighbours");
    if (has_untried_scenarios(search) && !search->hunted_signatures && !spec->match)
        return g_strdup(
            "freezes and fake clocks can make a sound test miss its deadline, so they are tried only "
            "for a failure that --like or --match names");
    return NULL;
}
