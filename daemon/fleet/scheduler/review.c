#include "daemon/fleet/scheduler/review.h"

#include "core/plan/detour.h"
#include "daemon/fleet/scheduler/aliases.h"
#include "daemon/fleet/scheduler/rivals.h"
#include "daemon/hunts/axes/commits.h"
#include "daemon/hunts/axes/reverts.h"

/* Another failure is said to hide the hunted one at a commit from this many runs, and this share of them. */
enum { LEAST_MASKED_RUNS = 10 };
static const double MASKED_SHARE = 0.8;

struct review {
    struct search *search;
    bool is_active; /* the hunt compares commits */
    struct forms forms;
    struct rivals *rivals;
    struct plan_commit *points; /* the planner's copy of the axis's, in a search for a fix */

    int32_t suspect;
    GArray *suspect_reverts;           /* int32_t */
    struct plan_belief when_suspected; /* its arrays are gone */
    bool tries_revert;

    /* As of the last step. */
    bool moved_end, ends_parted;
    struct plan_variant variant;
};

struct review *review_new(struct search *search)
{
    struct review *review = g_new(struct review, 1);
    const struct plan_problem *problem = &search->problem;
    *review = (struct review){
        .search = search,
        .is_active = problem->goal != GOAL_REPRODUCE && commit_axis_repository(search->axis),
        .rivals = rivals_new(),
        .points = problem->goal == GOAL_FIX
                      ? g_memdup2(problem->commits, (size_t)problem->commit_count * sizeof *problem->commits)
                      : NULL,
        .suspect = PLAN_NONE,
    };
    forms_init(&review->forms);
    return review;
}

void review_free(struct review *review)
{
    if (!review)
        return;
    rivals_free(review->rivals);
    forms_clear(&review->forms);
    g_clear_pointer(&review->suspect_reverts, g_array_unref);
    g_free(review->points);
    g_free(review);
}

void review_gather(struct review *review, struct db *db, const struct hunt *hunt)
{
    if (!review->is_active || !hunt->cluster_id)
        return;
    bool started_over = forms_update(&review->forms, review->search, db, hunt);
    rivals_update(review->rivals, &review->forms, db, started_over);
}

static void link_forks(struct review *review, const struct plan_evidence *evidence)
{
    struct search *search = review->search;
    if (!review->points || !detour_link_forks(review->points, evidence))
        return;
    planner_free(search->planner);
    search->problem.commits = review->points;
    search->planner = planner_new(&search->problem);
}

static bool was_dismissed(const struct search *search, int32_t commit)
{
    JSON_EACH (item, search->reverts)
        if (g_str_equal(revert_decode(item).undone, search_commit(search, commit)))
            return true;
    return false;
}

/* If nothing changes after the newest revert, its runs misled. */
static bool dismiss_revert(struct search *search, enum plan_verdict verdict)
{
    if (verdict != VERDICT_NO_CHANGE)
        return false;
    for (size_t i = json_array_size(search->reverts); i-- > 0;) {
        struct revert revert = revert_decode(json_array_get(search->reverts, i));
        if (!revert.dismissed) {
            revert.dismissed = true;
            return json_array_set_new(search->reverts, i, revert_encode(&revert)) == 0;
        }
    }
    return false;
}

/* A stage: the suspect's change is in force from there to the new end. */
static bool check_reverts(struct review *review, const struct inquiry *inquiry)
{
    struct search *search = review->search;
    review->moved_end = dismiss_revert(search, inquiry->step->belief.verdict);
    int32_t suspect = review->tries_revert ? review->suspect : detour_suspect(inquiry);
    if (review->moved_end || suspect == PLAN_NONE)
        return !review->moved_end;
    if (suspect != review->suspect) {
        g_clear_pointer(&review->suspect_reverts, g_array_unref);
        review->suspect = suspect;
        review->suspect_reverts =
            reverts_find(commit_axis_repository(search->axis), commit_axis_history(search->axis), suspect);
    }
    if (!review->tries_revert)
        review->when_suspected = inquiry->step->belief;
    ARRAY_EACH (int32_t, commit, review->suspect_reverts) {
        review->tries_revert =
            !was_dismissed(search, *commit) &&
            !detour_try_revert(&review->moved_end, inquiry, &review->when_suspected, *commit);
        if (review->tries_revert)
            return false;
        if (review->moved_end) {
            struct revert revert = {search_commit(search, suspect), search_commit(search, *commit)};
            json_array_append_new(search->reverts, revert_encode(&revert));
            return false;
        }
    }
    return true;
}

void review_step(struct plan_step *out, struct review *review, const struct plan_evidence *evidence)
{
    struct search *search = review->search;
    link_forks(review, evidence);
    planner_step(out, search->planner, evidence);
    if (!review->is_active)
        return;
    struct inquiry inquiry;
    inquiry_init(&inquiry, &search->problem, evidence, out);
    review->variant = detour_variant(&out->belief);
    enum plan_goal goal = search->problem.goal;
    if (rivals_settle(review->rivals, &review->forms, search, &inquiry) && goal != GOAL_VERIFY &&
        (goal != GOAL_FIX || detour_try_forks(&review->ends_parted, &inquiry)))
        check_reverts(review, &inquiry);
    if (review->moved_end || rivals_found_rename(review->rivals)) {
        out->action = PLAN_WAIT;
        out->phase = goal == GOAL_VERIFY ? PHASE_VERIFY : PHASE_BISECT;
    }
}

/* The trials of one commit under the search's scenario. */
static struct tally tally_at(const struct review *review, int32_t commit)
{
    struct tally tally = {0};
    ARRAY_EACH (const struct plan_trial, trial, review->search->trials)
        if (trial->probe.commit == commit && trial->probe.variant.scenario == review->variant.scenario)
            tally_add(&tally, trial);
    return tally;
}

static int64_t failures_at(const struct review *review, const struct form *form, int32_t commit)
{
    int64_t runs = 0;
    ARRAY_EACH (const struct form_count, count, review->forms.counts)
        if (count->form == form && count->probe.commit == commit &&
            count->probe.variant.scenario == review->variant.scenario)
            runs += count->runs;
    return runs;
}

/* The commit, of those run last, at which another failure leaves hardly any run that tells; or PLAN_NONE. */
static int32_t find_masked(struct tally *tally, const struct review *review)
{
    const GArray *trials = review->search->trials;
    GHashTable *tried = g_hash_table_new(NULL, NULL);
    int32_t found = PLAN_NONE;
    for (guint i = trials->len; found == PLAN_NONE && i-- > 0;) {
        const struct plan_trial *trial = &g_array_index(trials, struct plan_trial, i);
        if (!trial->others || !g_hash_table_add(tried, GINT_TO_POINTER(trial->probe.commit + 1)))
            continue;
        *tally = tally_at(review, trial->probe.commit);
        if (tally->hits == 0 && tally->others >= LEAST_MASKED_RUNS &&
            (double)tally->others >= MASKED_SHARE * (double)(tally->others + tally->passes))
            found = trial->probe.commit;
    }
    g_hash_table_unref(tried);
    return found;
}

/* NULL if nothing hides the hunted failure. Free with g_free(). */
static char *warn_of_masking(const struct review *review)
{
    struct tally tally;
    int32_t commit = review->is_active && review->search->problem.goal != GOAL_VERIFY
                         ? find_masked(&tally, review)
                         : PLAN_NONE;
    const struct form *mask = NULL;
    int64_t most = 0;
    for (guint i = 0; commit != PLAN_NONE && i < review->forms.others->len; i++) {
        int64_t runs = failures_at(review, review->forms.others->pdata[i], commit);
        if (runs > most) {
            most = runs;
            mask = review->forms.others->pdata[i];
        }
    }
    if (!mask || rivals_is_open(review->rivals, mask))
        return NULL;
    return g_strdup_printf(
        "another failure hides the hunted one at commits such as %.12s; to see past it, give its fix to"
        " `heisen bisect --patch FILE`\n  %s  %s",
        search_label(review->search, commit), mask->cluster_id, mask->line);
}

void review_warn(json_t *belief, const struct review *review)
{
    char *warning = warn_of_masking(review);
    if (warning)
        json_object_set_new(belief, "warning", json_text(warning));
    g_free(warning);
}

bool review_store(json_t *belief, struct review *review, struct db *db)
{
    const struct search *search = review->search;
    size_t count = json_array_size(search->reverts);
    if (review->moved_end) {
        struct revert revert = revert_decode(json_array_get(search->reverts, count - 1));
        revert.last_job = db_int(db,
                                 "SELECT max(id) FROM (SELECT id FROM jobs WHERE hunt_id = ?1"
                                 " UNION ALL SELECT job_id FROM observations WHERE hunt_id = ?1)",
                                 search->hunt_id);
        json_array_set_new(search->reverts, count - 1, revert_encode(&revert));
    }
    if (count)
        json_object_set(belief, "reverts", search->reverts);
    if (rivals_found_rename(review->rivals))
        rivals_join(review->rivals, search, db);
    else if (!review->moved_end)
        return false;
    hunt_replan(db, search->hunt_id);
    return true;
}

bool review_moved_end(const struct review *review)
{
    return review->moved_end;
}

/* Takes line, which may be NULL. */
static void add_line(GString *note, char *line)
{
    if (line)
        g_string_append_printf(note, "%s%s", note->len ? "\n" : "", line);
    g_free(line);
}

char *review_remarks(const struct review *review, struct db *db, const struct plan_belief *belief, char *note)
{
    if (!review->is_active)
        return note;
    const struct search *search = review->search;
    GString *all = g_string_new(NULL);
    /* A note that explains an untestable end is shown as the error. */
    bool untestable = belief->verdict == VERDICT_UNTESTABLE;
    if (untestable)
        add_line(all, g_steal_pointer(&note));
    const GPtrArray *hunted = review->forms.hunted;
    json_t *joins =
        renames_notes(db, hunted->len ? ((const struct form *)hunted->pdata[0])->cluster_id : NULL);
    JSON_EACH (join, joins)
        add_line(all, g_strdup(json_string_value(join)));
    json_decref(joins);
    add_line(all, aliases_remark(search));
    add_line(all, rivals_remark(review->rivals, search));
    JSON_EACH (item, search->reverts) {
        struct revert revert = revert_decode(item);
        if (!revert.dismissed)
            add_line(all, g_strdup_printf("it was %s before, by %.12s, but %.12s undid that",
                                          search->problem.goal == GOAL_FIX ? "fixed" : "caused",
                                          revert.landed, revert.undone));
    }
    if (review->ends_parted)
        add_line(
            all,
            g_strdup("the new end does not contain the bad commit, and the failure did not show where their"
                     " histories part, so the new end may never have had it"));
    if (belief->verdict != VERDICT_CULPRIT)
        add_line(all, warn_of_masking(review));
    add_line(all, note);
    return g_string_free(all, all->len == 0);
}
