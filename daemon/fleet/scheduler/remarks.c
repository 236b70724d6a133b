#include "daemon/fleet/scheduler/remarks.h"

#include <inttypes.h>

#include "core/plan/tally.h"
#include "daemon/fleet/scheduler/refusals.h"

#define UNTRACKED_ADVICE \
    "heisen's checkouts hold only what git tracks: bring files in with --carry, or make them with --build"

/* The new end's reason, if it has one, since that is the commit that people know. */
static char *why_untestable(struct db *db, const struct search *search, bool can_carry)
{
    if (search->absence)
        return g_strdup_printf("the test does not run at %.12s: %s", json_get_text(search->spec, "new", ""),
                               search->absence);
    char *why = db_text(
        db,
        "SELECT iif(status = 'absent', 'the test does not run', 'nothing can be tested')"
        " || coalesce(' at ' || substr(commit_id, 1, 12), '') || ': ' || message"
        " || iif(status = 'absent', ?, '') FROM observations"
        " WHERE hunt_id = ? AND status <> 'ran' ORDER BY commit_id IS NOT ?, refused, id LIMIT 1",
        can_carry ? "; " UNTRACKED_ADVICE : "", search->hunt_id, json_get_text(search->spec, "new", NULL));
    return why ? why : g_strdup("nothing can be tested: every run at the new end fails in some other way");
}

/* commit may be PLAN_NONE, for all. */
static struct tally tally_at(const struct search *search, int32_t commit, bool with_alone)
{
    struct tally tally = {0};
    for (guint i = 0; i < search->trials->len; i++) {
        const struct plan_trial *trial = &g_array_index(search->trials, struct plan_trial, i);
        if ((commit == PLAN_NONE || trial->probe.commit == commit) && (with_alone || !trial->probe.alone))
            tally_add(&tally, trial);
    }
    return tally;
}

/* A search that starts inside the range may never need the bad end. */
static char *remark_on_bad_end(const struct search *search, const struct plan_belief *belief)
{
    int32_t bad_end = search->history.count - 1;
    if (search->problem.goal != GOAL_CULPRIT || belief->seen_at == bad_end)
        return NULL;
    struct tally tally = tally_at(search, bad_end, true);
    return g_strdup_printf("it was seen as late as %.12s; the bad end %s",
                           search->history.ids[belief->seen_at],
                           tally.status != TRIAL_RAN         ? "cannot be tested"
                           : tally.passes + tally.others > 0 ? "did not show it"
                                                             : "was not run");
}

static char *remark_on_company(const struct search *search, const struct plan_belief *belief)
{
    if (belief->untried_alone)
        return g_strdup("every hit came beside heisen's other runs, which may share a port or a folder; "
                        "too few ran alone to rule that out");
    struct tally tally = tally_at(search, PLAN_NONE, false);
    return belief->best.apart ? g_strdup_printf("that is its rate alone; beside heisen's other runs, %" PRId64
                                                " of %" PRId64 " failed",
                                                tally.hits, tally_runs(&tally))
                              : NULL;
}

static char *remark_on_passes(const struct search *search, const struct plan_belief *belief, bool can_carry)
{
    struct tally tally = tally_at(search, PLAN_NONE, true);
    if (!search->repo || tally.passes > 0 || tally.hits + tally.others == 0 ||
        (belief->verdict != VERDICT_NO_CHANGE && belief->verdict != VERDICT_NOT_REPRODUCED))
        return NULL;
    return g_strconcat("no run passed at any commit, so the test may lack something that it needs",
                       can_carry ? "; " UNTRACKED_ADVICE : NULL, NULL);
}

static char *remark_on_depth(const struct search *search, const struct plan_belief *belief)
{
    bool cut_off = belief->verdict == VERDICT_NO_CHANGE && search->repo &&
                   !json_array_size(json_object_get(search->spec, "old")) &&
                   git_repository_is_shallow(search->repo) == 1;
    return cut_off
               ? g_strdup(
                     "this clone is shallow, so the culprit may be older than its history: run git fetch --unshallow")
               : NULL;
}

static char *remark_on_doubts(const struct search *search, const struct plan_belief *belief)
{
    struct tally tally = tally_at(search, search->history.count - 1, true);
    if (belief->verdict != VERDICT_INCONCLUSIVE || !tally.doubts)
        return NULL;
    return g_strdup_printf("%" PRId64
                           " of the runs at the new commit failed in a way that the bad commit did not "
                           "show, and nothing says that the test passed in them",
                           tally.doubts);
}

char *remarks_on(struct db *db, const struct search *search, const struct plan_belief *belief, bool local)
{
    bool can_carry = local && search->repo;
    if (belief->verdict == VERDICT_UNTESTABLE)
        return why_untestable(db, search, can_carry);
    char *remarks[] = {
        remark_on_passes(search, belief, can_carry),
        remark_on_depth(search, belief),
        remark_on_doubts(search, belief),
        remark_on_company(search, belief),
        remark_on_bad_end(search, belief),
        belief->any_seed && belief->best.seed
            ? g_strdup("the rate is over random seeds; the settings shown replay one that hit")
            : NULL,
        refusals_remark(db, search->hunt_id),
    };
    GString *note = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(remarks); i++) {
        if (remarks[i])
            g_string_append_printf(note, "%s%s", note->len ? "\n" : "", remarks[i]);
        g_free(remarks[i]);
    }
    return g_string_free(note, note->len == 0);
}
