#include "daemon/fleet/scheduler/descent.h"

#include "daemon/hunts/axes/points.h"
#include "daemon/hunts/jobs.h"

struct descent {
    struct ending outer;
    json_t *legs;
    int index;
    int64_t after_job;
};

static const struct field ending_fields[] =
    FIELDS(struct ending, ENUM(verdict, hunt_verdict_names), confidence, only_in_parallel, note, belief);

static const struct field descent_fields[] =
    FIELDS(struct descent, NESTED(outer, ending_fields), legs, index, after_job);

static struct descent descent_of(const struct hunt_spec *spec)
{
    struct descent descent = {0};
    record_decode(&descent, descent_fields, spec->descent);
    return descent;
}

static struct leg leg_at(const struct descent *descent, int index)
{
    return leg_decode(json_array_get(descent->legs, (size_t)index));
}

bool descent_leg(struct leg *leg, int64_t *after_job, const struct hunt_spec *spec)
{
    struct descent descent = descent_of(spec);
    *leg = leg_at(&descent, descent.index);
    *after_job = descent.after_job;
    return descent.legs;
}

static void finish(struct db *db, int64_t hunt_id, const struct ending *ending)
{
    const json_t *commits = json_object_get(ending->belief, "commits");
    bool named = ending->verdict == VERDICT_CULPRIT && json_array_size(commits) == 1;
    struct plan_belief belief = {ending->verdict, ending->confidence,
                                 .only_in_parallel = ending->only_in_parallel};
    hunt_set_belief(db, hunt_id, ending->belief);
    hunt_finish(db, hunt_id, &belief, named ? json_string_value(json_array_get(commits, 0)) : NULL,
                ending->note);
}

static void start_leg(struct db *db, int64_t hunt_id, struct descent descent)
{
    jobs_delete_all(db, hunt_id);
    descent.after_job = db_int(db, "SELECT max(job_id) FROM observations WHERE hunt_id = ?", hunt_id);
    struct hunt_spec spec = hunt_spec_read(db, hunt_id);
    spec.descent = hunt_spec_keep(&spec, record_encode(&descent, descent_fields));
    hunt_set_spec(db, hunt_id, hunt_spec_keep(&spec, hunt_spec_encode(&spec)));
    hunt_replan(db, hunt_id);
    hunt_spec_clear(&spec);
}

static void copy_members(json_t *to, const json_t *from, const char *const *keys)
{
    for (; *keys; keys++)
        json_object_set(to, *keys, json_object_get(from, *keys));
}

/* Says which repository the answer's commits are in. */
static void add_within(json_t *belief, const char *path, const json_t *answer)
{
    json_t *within = json_pack("{s:s}", "path", path);
    copy_members(within, answer, (const char *const[]){"commits", "suspects", "proof", NULL});
    json_object_set_new(belief, "within", within);
}

/* A submodule's commit is named beside the one that moved it. Any other is a closer answer of the same kind. */
static void finish_with(struct db *db, int64_t hunt_id, struct ending outer, const struct leg *leg,
                        const struct ending *inner)
{
    outer.belief = json_copy(outer.belief);
    json_object_del(outer.belief, "within");
    if (*leg->path)
        add_within(outer.belief, leg->path, inner->belief);
    if (!leg->is_submodule) {
        copy_members(outer.belief, inner->belief,
                     (const char *const[]){"commits", "suspects", "proof", "remaining", "searched",
                                           "distribution", NULL});
        outer.verdict = inner->verdict;
        outer.confidence = inner->confidence;
    }
    finish(db, hunt_id, &outer);
    json_decref(outer.belief);
}

/* If nothing changed along a leg, the same commits need not be tried on the other base. */
static bool leave_leg(struct db *db, int64_t hunt_id, const struct hunt_spec *spec, bool is_cleared,
                      const char *why)
{
    struct descent descent = descent_of(spec);
    struct leg leg = leg_at(&descent, descent.index);
    descent.index += is_cleared && g_str_equal(leg_at(&descent, descent.index + 1).path, leg.path) ? 2 : 1;
    bool goes_on = descent.index < (int)json_array_size(descent.legs) &&
                   db_int(db, "SELECT seconds < budget_seconds FROM hunts WHERE id = ?", hunt_id);
    const char *before = descent.outer.note;
    char *note = NULL;
    if (!goes_on || !g_str_equal(leg_at(&descent, descent.index).path, leg.path))
        descent.outer.note = note =
            g_strdup_printf("%s%sno commit was found inside %s: %s", before ? before : "", before ? "\n" : "",
                            *leg.path ? leg.path : "that step", why);
    if (goes_on)
        start_leg(db, hunt_id, descent);
    else
        finish(db, hunt_id, &descent.outer);
    g_free(note);
    return goes_on;
}

static bool blames(enum plan_verdict verdict)
{
    return verdict == VERDICT_CULPRIT || verdict == VERDICT_RANGE;
}

static bool conclude_leg(struct db *db, const struct search *search, const struct ending *inner)
{
    struct descent descent = descent_of(&search->spec);
    struct leg leg = leg_at(&descent, descent.index);
    bool has_other_base = descent.index % 2 == 0;
    if (inner->verdict == VERDICT_CULPRIT ||
        (inner->verdict == VERDICT_RANGE && leg.is_submodule && !has_other_base)) {
        finish_with(db, search->hunt_id, descent.outer, &leg, inner);
        return false;
    }
    bool is_cleared = inner->verdict == VERDICT_NO_CHANGE;
    return leave_leg(db, search->hunt_id, &search->spec, is_cleared,
                     is_cleared ? "the rate does not change there"
                                : "too few of its commits could be tested");
}

bool descent_conclude(struct db *db, const struct search *search, const struct plan_belief *belief,
                      struct ending ending)
{
    if (search->spec.descent)
        return conclude_leg(db, search, &ending);
    struct descent descent = {ending};
    const struct axis *axis = search->axis;
    const struct point *point =
        blames(ending.verdict) ? points_axis_at(axis, (uint64_t)belief->proof.suspect) : NULL;
    if (point && point->path && *point->path && ending.verdict == VERDICT_CULPRIT)
        add_within(ending.belief, point->path, ending.belief);
    if (ending.verdict == VERDICT_CULPRIT || point)
        descent.legs = inside_list_legs(axis, (uint64_t)axis->points[belief->candidates[0]].parents[0],
                                        (uint64_t)belief->proof.suspect);
    bool goes_on = json_array_size(descent.legs) > 0;
    if (goes_on)
        start_leg(db, search->hunt_id, descent);
    else
        finish(db, search->hunt_id, &ending);
    json_decref(descent.legs);
    return goes_on;
}

bool descent_skip(struct db *db, int64_t hunt_id, const char *why)
{
    struct hunt_spec spec = hunt_spec_read(db, hunt_id);
    bool is_on_leg = spec.descent;
    if (is_on_leg)
        leave_leg(db, hunt_id, &spec, true, why);
    hunt_spec_clear(&spec);
    return is_on_leg;
}
