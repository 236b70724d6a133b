#include "core/plan/handover.h"

#include <glib.h>
#include <math.h>

/* How seldom each form may keep to its own side by luck. */
static const double LUCK = 0.005;
static const double LIKE_RATIO = 5;
/* Failures to expect of a commit before it is said to have neither form; and of each side before rates are unlike. */
static const double QUIET_FAILURES = 8, AMPLE_FAILURES = 25;
enum { FAILURES_AT_EDGE = 2, FAILURES_TO_SEEK = 8, MAX_UNTESTABLE = 8, MAX_UNCHARTED = 1024 };

struct side {
    double runs, failures;
};

struct chart {
    const struct plan_commit *commits;
    const struct handover_site **sites; /* by commit */
    bool *after_old;                    /* by commit: it or an ancestor shows the old form */
    struct side sides[FORM_COUNT];      /* sums over the commits that show each form */
};

static bool shows(const struct chart *chart, int32_t commit, int form)
{
    return chart->sites[commit] && chart->sites[commit]->shown[form];
}

static double rate_of_side(const struct side *side)
{
    return side->failures / MAX(side->runs, 1);
}

/* The commits before first_new, newest first, up to one that shows the old form if there is any. */
static GArray *trace_back(struct handover *handover, const struct chart *chart)
{
    GArray *gap = g_array_new(FALSE, FALSE, sizeof(int32_t));
    bool charted = chart->after_old[handover->first_new];
    for (int32_t c = handover->first_new;
         chart->commits[c].parent_count > 0 && (charted || gap->len < MAX_UNCHARTED);) {
        const int32_t *parent = chart->commits[c].parents;
        while (charted && !chart->after_old[*parent])
            parent++;
        c = *parent;
        if (shows(chart, c, FORM_OLD)) {
            handover->last_old = c;
            break;
        }
        g_array_append_val(gap, c);
    }
    return gap;
}

/* Narrows the gap by halves. It begins with the commits that change the failure's files, and those just before them. */
static enum handover_state narrow(struct handover *handover, const struct chart *chart, const GArray *gap)
{
    GArray *open = g_array_new(FALSE, FALSE, sizeof(int32_t)),
           *likely = g_array_new(FALSE, FALSE, sizeof(int32_t));
    bool quiet = false, charted = handover->last_old != PLAN_NONE;
    int untestable = 0;
    int32_t child = handover->first_new;
    for (guint i = 0; i < gap->len && !quiet; child = g_array_index(gap, int32_t, i++)) {
        int32_t c = g_array_index(gap, int32_t, i);
        const struct handover_site *site = chart->sites[c];
        bool exhausted = site && (double)site->runs * handover->rate >= QUIET_FAILURES;
        if (exhausted && 2 * site->passes >= site->runs) {
            quiet = true;
        } else if (exhausted || (site && site->untestable)) {
            untestable++;
        } else {
            g_array_append_val(open, c);
            if (chart->commits[c].suspect || chart->commits[child].suspect)
                g_array_append_val(likely, c);
        }
    }
    GArray *choices = likely->len && charted ? likely : open;
    enum handover_state state = HANDOVER_SOUGHT;
    if (quiet && charted)
        state = HANDOVER_NONE;
    else if (choices->len == 0 || untestable >= MAX_UNTESTABLE)
        state = charted ? HANDOVER_LOCATED : HANDOVER_NONE;
    else
        handover->probe = g_array_index(choices, int32_t, choices->len / 2);
    g_array_unref(likely);
    g_array_unref(open);
    return state;
}

/* Were a form as common on both sides, each of its failures would fall on its own side with that side's share of the
 * runs. */
static enum handover_state weigh(struct handover *handover, const struct chart *chart)
{
    const int32_t edges[FORM_COUNT] = {handover->last_old, handover->first_new};
    const struct side *sides = chart->sides;
    double old = rate_of_side(&sides[FORM_OLD]), new = rate_of_side(&sides[FORM_NEW]);
    bool sure = MAX(old, new) <= LIKE_RATIO * MIN(old, new);
    for (int form = 0; form < FORM_COUNT; form++) {
        const struct handover_site *edge = chart->sites[edges[form]];
        if (edge->untestable)
            return HANDOVER_NONE;
        handover->probe = edge->commit;
        if (edge->failures[form] < FAILURES_AT_EDGE)
            return (double)edge->runs * handover->rate < AMPLE_FAILURES ? HANDOVER_LOCATED : HANDOVER_UNLIKE;
        sure &= pow(sides[form].runs / (sides[FORM_OLD].runs + sides[FORM_NEW].runs), sides[form].failures) <=
                LUCK;
    }
    int lesser = sides[FORM_OLD].runs <= sides[FORM_NEW].runs ? FORM_OLD : FORM_NEW;
    handover->probe = edges[lesser];
    return sure                                                   ? HANDOVER_CERTAIN
           : sides[lesser].runs * handover->rate < AMPLE_FAILURES ? HANDOVER_LOCATED
                                                                  : HANDOVER_UNLIKE;
}

static int32_t find_first_new(const struct chart *chart, int32_t count, bool anywhere)
{
    for (int32_t c = 0; c < count; c++) {
        chart->after_old[c] = shows(chart, c, FORM_OLD);
        for (int32_t p = 0; p < chart->commits[c].parent_count; p++)
            chart->after_old[c] |= chart->after_old[chart->commits[c].parents[p]];
        if (shows(chart, c, FORM_NEW) && (anywhere || chart->after_old[c]))
            return c;
    }
    return PLAN_NONE;
}

struct handover handover_judge(const struct plan_problem *problem, const struct handover_site *sites,
                               size_t count, bool seeks_old)
{
    struct handover handover = {HANDOVER_NONE, PLAN_NONE, PLAN_NONE, PLAN_NONE};
    struct chart chart = {problem->commits};
    bool any_old = false;
    for (size_t i = 0; i < count; i++) {
        if (sites[i].shown[FORM_OLD] && sites[i].shown[FORM_NEW])
            return handover;
        any_old |= sites[i].shown[FORM_OLD];
        struct side *side = &chart.sides[sites[i].shown[FORM_NEW]];
        if (sites[i].shown[FORM_OLD] || sites[i].shown[FORM_NEW]) {
            side->runs += (double)sites[i].runs;
            side->failures += (double)(sites[i].failures[FORM_OLD] + sites[i].failures[FORM_NEW]);
        }
    }
    const struct side *sides = chart.sides;
    handover.rate = (sides[FORM_OLD].failures + sides[FORM_NEW].failures) /
                    (sides[FORM_OLD].runs + sides[FORM_NEW].runs + 1);
    if (handover.rate == 0 || (!any_old && (!seeks_old || sides[FORM_NEW].failures < FAILURES_TO_SEEK)))
        return handover;

    chart.sites = g_new0(const struct handover_site *, problem->commit_count);
    chart.after_old = g_new0(bool, problem->commit_count);
    for (size_t i = 0; i < count; i++)
        chart.sites[sites[i].commit] = &sites[i];
    handover.first_new = find_first_new(&chart, problem->commit_count, !any_old);
    if (handover.first_new != PLAN_NONE) {
        GArray *gap = trace_back(&handover, &chart);
        handover.state = narrow(&handover, &chart, gap);
        if (handover.state == HANDOVER_LOCATED)
            handover.state = weigh(&handover, &chart);
        g_array_unref(gap);
    }
    g_free(chart.after_old);
    g_free(chart.sites);
    return handover;
}
