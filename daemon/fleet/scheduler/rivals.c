#include "daemon/fleet/scheduler/rivals.h"

#include <inttypes.h>

#include "core/plan/detour.h"
#include "core/plan/handover.h"
#include "daemon/hunts/axes/commits.h"
#include "daemon/hunts/axes/refactoring.h"
#include "daemon/upkeep/decisions.h"

/* The idea that one form became the other. Each rival has two for each hunted form that it is like. */
struct succession {
    const struct form *forms[FORM_COUNT], *rival;
    struct rewording rewording;

    /* As of the last step. */
    struct handover handover;
    struct plan_variant variant;
    bool only_clean; /* the runs of other builds are left out */
    /* The diff is read once for each place. */
    int32_t read_from, read_to;
    bool explained;
};

struct rivals {
    GArray *successions;
    guint hunted_count, other_count; /* the forms that have been compared */
    const struct succession *open;   /* what the last step was about, or NULL */
};

static void clear_succession(void *succession)
{
    rewording_clear(&((struct succession *)succession)->rewording);
}

struct rivals *rivals_new(void)
{
    struct rivals *rivals = g_new0(struct rivals, 1);
    rivals->successions = g_array_new(FALSE, FALSE, sizeof(struct succession));
    g_array_set_clear_func(rivals->successions, clear_succession);
    return rivals;
}

void rivals_free(struct rivals *rivals)
{
    g_array_unref(rivals->successions);
    g_free(rivals);
}

static void compare(struct rivals *rivals, struct db *db, const struct form *hunted, const struct form *rival)
{
    struct form_fields fields;
    if (!renames_may_link(&fields, db, hunted, rival))
        return;
    struct succession both[] = {{{rival, hunted}, rival, rewording_of(fields.other, fields.one)},
                                {{hunted, rival}, rival, rewording_of(fields.one, fields.other)}};
    g_array_append_vals(rivals->successions, both, G_N_ELEMENTS(both));
    form_fields_clear(&fields);
}

void rivals_update(struct rivals *rivals, const struct forms *forms, struct db *db, bool started_over)
{
    rivals->open = NULL;
    if (started_over) {
        g_array_set_size(rivals->successions, 0);
        rivals->hunted_count = rivals->other_count = 0;
    }
    for (guint h = 0; h < forms->hunted->len; h++)
        for (guint o = h < rivals->hunted_count ? rivals->other_count : 0; o < forms->others->len; o++)
            compare(rivals, db, forms->hunted->pdata[h], forms->others->pdata[o]);
    rivals->hunted_count = forms->hunted->len;
    rivals->other_count = forms->others->len;
}

static struct handover_site *site_at(GArray *sites, int32_t commit)
{
    for (guint i = sites->len; i-- > 0;)
        if (g_array_index(sites, struct handover_site, i).commit == commit)
            return &g_array_index(sites, struct handover_site, i);
    g_array_append_vals(sites, &(struct handover_site){.commit = commit}, 1);
    return &g_array_index(sites, struct handover_site, sites->len - 1);
}

/* The hunted forms are one failure, so a commit that shows any of them is on their side. */
static GArray *gather_sites(const struct succession *succession, const struct forms *forms,
                            const struct inquiry *inquiry)
{
    int rival_side = succession->rival == succession->forms[FORM_OLD] ? FORM_OLD : FORM_NEW;
    GArray *sites = g_array_new(FALSE, FALSE, sizeof(struct handover_site));
    ARRAY_EACH (const struct form_count, count, forms->counts) {
        if ((succession->only_clean && !count->clean) ||
            (count->form && count->form != succession->rival && !forms_is_hunted(forms, count->form)))
            continue;
        struct handover_site *site = site_at(sites, count->probe.commit);
        bool compared = inquiry_matches(inquiry, &count->probe, &succession->variant);
        if (count->form) {
            int side = count->form == succession->rival ? rival_side : !rival_side;
            site->shown[side] = true;
            site->failures[side] += compared ? count->runs : 0;
        } else if (compared) {
            site->untestable = count->status != TRIAL_RAN;
            site->runs += count->runs;
            site->passes += count->passes;
        }
    }
    return sites;
}

/* commit may be PLAN_NONE, for any. */
static const struct form_count *find_count(const struct forms *forms, const struct form *form, int32_t commit)
{
    ARRAY_EACH (const struct form_count, count, forms->counts)
        if (count->form == form && (commit == PLAN_NONE || count->probe.commit == commit))
            return count;
    return NULL;
}

static bool has_hit(const struct plan_evidence *evidence)
{
    for (size_t i = 0; i < evidence->trial_count; i++)
        if (evidence->trials[i].hits > 0)
            return true;
    return false;
}

static bool is_explained(struct succession *succession, const struct search *search)
{
    const struct handover *handover = &succession->handover;
    if (succession->read_from != handover->last_old || succession->read_to != handover->first_new) {
        succession->read_from = handover->last_old;
        succession->read_to = handover->first_new;
        succession->explained = refactoring_explains(
            commit_axis_repository(search->axis), search_commit(search, handover->last_old),
            search_commit(search, handover->first_new), &succession->rewording,
            succession->forms[FORM_NEW]->files);
    }
    return succession->explained;
}

static bool is_open(const struct handover *handover)
{
    return handover->state != HANDOVER_NONE && handover->state != HANDOVER_UNLIKE;
}

static void judge(struct succession *succession, const struct forms *forms, const struct search *search,
                  const struct inquiry *inquiry)
{
    /* With no hit there is no best variant, so the one that showed the rival is used. */
    bool seeks_hunted = !has_hit(inquiry->evidence);
    struct plan_belief belief = inquiry->step->belief;
    if (seeks_hunted)
        belief = (struct plan_belief){.best = find_count(forms, succession->rival, PLAN_NONE)->probe.variant,
                                      .any_seed = true};
    succession->variant = detour_variant(&belief);

    GArray *sites = gather_sites(succession, forms, inquiry);
    struct handover *handover = &succession->handover;
    *handover = handover_judge(&search->problem, (const struct handover_site *)sites->data, sites->len,
                               seeks_hunted && succession->rival == succession->forms[FORM_NEW]);
    g_array_unref(sites);
    if (handover->state < HANDOVER_LOCATED)
        return;
    if (!find_count(forms, succession->forms[FORM_OLD], handover->last_old) ||
        !find_count(forms, succession->forms[FORM_NEW], handover->first_new))
        handover->state = HANDOVER_NONE;
    else if (!is_explained(succession, search))
        handover->state = HANDOVER_UNLIKE;
}

/* In a chain of renames, the nearest form comes first. */
static int64_t distance_to_go(const struct handover *handover)
{
    return handover->state == HANDOVER_CERTAIN ? 0 : handover->first_new - handover->last_old;
}

bool rivals_settle(struct rivals *rivals, const struct forms *forms, const struct search *search,
                   const struct inquiry *inquiry)
{
    rivals->open = NULL;
    ARRAY_EACH (struct succession, succession, rivals->successions) {
        const struct handover *handover = &succession->handover;
        succession->only_clean = false;
        judge(succession, forms, search, inquiry);
        /* A stale build shows a form where it does not belong, and a proof would then blame the rename. */
        if (!is_open(handover)) {
            struct handover of_all = *handover;
            succession->only_clean = true;
            judge(succession, forms, search, inquiry);
            succession->handover = handover->state == HANDOVER_NONE ? of_all : *handover;
        }
        if (is_open(handover) &&
            (!rivals->open || distance_to_go(handover) < distance_to_go(&rivals->open->handover)))
            rivals->open = succession;
    }
    const struct succession *open = rivals->open;
    if (open && !rivals_found_rename(rivals))
        detour_ask(inquiry, open->handover.probe, &open->variant, open->handover.rate, open->only_clean);
    return !open;
}

bool rivals_is_open(const struct rivals *rivals, const struct form *form)
{
    ARRAY_EACH (const struct succession, succession, rivals->successions)
        if (succession->rival == form && is_open(&succession->handover))
            return true;
    return false;
}

bool rivals_found_rename(const struct rivals *rivals)
{
    return rivals->open && rivals->open->handover.state == HANDOVER_CERTAIN;
}

/* Free with g_free(). */
static char *word_place(const struct handover *handover, const struct search *search)
{
    const struct plan_commit *commit = &search->problem.commits[handover->first_new];
    bool adjacent = false;
    for (int32_t p = 0; search->problem.goal != GOAL_VERIFY && p < commit->parent_count; p++)
        adjacent |= commit->parents[p] == handover->last_old && !commit->boundary;
    const char *old = search_label(search, handover->last_old),
               *new = search_label(search, handover->first_new);
    return adjacent ? g_strdup_printf("at %.12s", new) : g_strdup_printf("between %.12s and %.12s", old, new);
}

void rivals_join(struct rivals *rivals, const struct search *search, struct db *db)
{
    const struct form *old = rivals->open->forms[FORM_OLD], *new = rivals->open->forms[FORM_NEW];
    /* The cluster that people know keeps its id. */
    struct db_result *clusters = db_query(
        db,
        "SELECT cluster_id FROM signatures s WHERE id IN (?1, ?2) GROUP BY 1 ORDER BY (SELECT min(i.id) FROM clusters c"
        " CROSS JOIN issues i ON i.cluster_id = c.id WHERE c.current_id = s.cluster_id AND i.state = 'open') NULLS LAST,"
        " NOT EXISTS (SELECT 1 FROM signatures WHERE cluster_id = s.cluster_id AND last_seen NOTNULL),"
        " (SELECT min(id) FROM signatures WHERE cluster_id = s.cluster_id)",
        old->id, new->id);
    const char *into, *from;
    struct form_fields fields;
    /* A person may have decided something since the forms were read. */
    if (db_next(clusters, &into) && db_next(clusters, &from) && renames_may_link(&fields, db, old, new)) {
        char *place = word_place(&rivals->open->handover, search);
        char *by = g_strdup_printf("hunt %" PRId64, search->hunt_id);
        char *note = g_strdup_printf(
            "the failure was only reworded %s, so %s is now part of %s\n  before: %s\n  after:  %s", place,
            from, into, old->line, new->line);
        cluster_merge_because(db, from, into, by,
                              json_pack("{s:o,s:I,s:I}", "note", json_text(note), "old", (json_int_t)old->id,
                                        "new", (json_int_t) new->id));
        g_free(note);
        g_free(by);
        g_free(place);
        form_fields_clear(&fields);
    } else {
        g_array_remove_index(rivals->successions,
                             (guint)(rivals->open - (const struct succession *)rivals->successions->data));
    }
    rivals->open = NULL;
    db_result_free(clusters);
}

char *rivals_remark(const struct rivals *rivals, const struct search *search)
{
    if (rivals->open)
        return g_strdup_printf(
            "the budget ended before the runs could tell whether this is the same failure, reworded: %s",
            rivals->open->rival->line);
    ARRAY_EACH (const struct succession, succession, rivals->successions) {
        if (succession->handover.state != HANDOVER_UNLIKE)
            continue;
        char *place = word_place(&succession->handover, search);
        char *remark = g_strdup_printf(
            "a like failure %s %s, but %s; if it is the same bug, merge %s and hunt again: %s",
            succession->rival == succession->forms[FORM_OLD] ? "seems to stop" : "seems to start", place,
            succession->explained ? "at another rate" : "the change there does not account for its words",
            succession->rival->cluster_id, succession->rival->line);
        g_free(place);
        return remark;
    }
    return NULL;
}
