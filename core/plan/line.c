#include "core/plan/line.h"

#include "core/plan/choice.h"
#include "core/plan/cost.h"

static const double LINE_CONFIDENCE = 0.98;

/* A point that has been tried, or one of the two ends. */
struct stop {
    uint64_t point;
    struct tally tally;
};

struct line_state {
    const struct axis *axis;
    const struct plan_variant *plain;
    double zero_prior;
    const struct inquiry *inquiry;
    const struct rate_grid *grid;
    GArray *stops;             /* struct stop, in order */
    struct belief_cell *cells; /* cell i holds the points after stop i - 1, up to stop i */
};

static struct stop *stop_at(const struct line_state *line, size_t index)
{
    return &g_array_index(line->stops, struct stop, index);
}

static uint64_t cell_size(const struct line_state *line, size_t index)
{
    return index == 0 ? 1 : stop_at(line, index)->point - stop_at(line, index - 1)->point;
}

static struct tally *tally_at(struct line_state *line, uint64_t point)
{
    guint i = 0;
    while (i < line->stops->len && stop_at(line, i)->point < point)
        i++;
    if (i == line->stops->len || stop_at(line, i)->point != point)
        g_array_insert_vals(line->stops, i, &(struct stop){.point = point}, 1);
    return &stop_at(line, i)->tally;
}

/* NULL if the probe is not on the line. */
static struct tally *tally_for(struct line_state *line, const struct plan_probe *probe)
{
    const struct axis *axis = line->axis;
    uint64_t point;
    if (probe->commit != line->inquiry->failing_end)
        return NULL;
    if (inquiry_matches(line->inquiry, probe, line->plain))
        return tally_at(line, axis->last);
    if (!axis->ops->locate(&point, axis, &(struct job_setup){.variant = probe->variant}))
        return NULL;
    struct job_setup setup = axis_setup(axis, point, line->plain);
    return inquiry_matches(line->inquiry, probe, &setup.variant) ? tally_at(line, point) : NULL;
}

static void gather_stops(struct line_state *line)
{
    const struct plan_evidence *evidence = line->inquiry->evidence;
    tally_at(line, 0);
    tally_at(line, line->axis->last);
    for (size_t i = 0; i < evidence->trial_count; i++) {
        struct tally *tally = tally_for(line, &evidence->trials[i].probe);
        if (tally)
            tally_add(tally, &evidence->trials[i]);
    }
    for (size_t i = 0; i < evidence->in_flight_count; i++) {
        struct tally *tally = tally_for(line, &evidence->in_flight[i]);
        if (tally)
            tally->pending += evidence->in_flight[i].runs;
    }
}

static void form_cells(struct line_state *line)
{
    size_t count = line->stops->len;
    struct counts before = {0}, after = {0};
    line->cells = g_new0(struct belief_cell, count);
    for (size_t i = 0; i < count; i++) {
        struct counts own = counts_of(&stop_at(line, i)->tally),
                      mirrored = counts_of(&stop_at(line, count - 1 - i)->tally);
        line->cells[i].prior =
            i == 0 ? line->zero_prior
                   : (1 - line->zero_prior) * (double)cell_size(line, i) / (double)line->axis->last;
        line->cells[i].counts[SIDE_LOW] = before;
        counts_add(&before, &own, 1);
        counts_add(&after, &mirrored, 1);
        line->cells[count - 1 - i].counts[SIDE_HIGH] = after;
    }
}

/* Offers the point that is so many steps below a stop. */
static void offer(struct chooser *chooser, const struct line_state *line, size_t stop, uint64_t below)
{
    if (below == 0 && tally_is_closed(&stop_at(line, stop)->tally))
        return;
    double *shares = g_new0(double, line->stops->len);
    for (size_t i = 0; i < stop; i++)
        shares[i] = 1;
    shares[stop] = 1 - (double)below / (double)cell_size(line, stop);
    chooser_consider(
        chooser,
        &(struct offer){.place = stop_at(line, stop)->point - below, .high_share = shares, .testable = 1});
    g_free(shares);
}

static struct choice choose(const struct line_state *line)
{
    struct cost cost =
        cost_of_scenario(line->inquiry->problem, line->inquiry->evidence, line->plain->scenario);
    struct chooser *chooser = chooser_new(line->cells, line->stops->len, line->grid, cost.run_seconds);
    double sum = 0;
    size_t cut = 0;
    for (size_t i = 0; i < line->stops->len; i++) {
        double probability = line->cells[i].probability;
        sum += probability;
        for (; cut < CHOICE_CUT_COUNT && sum > CHOICE_CUTS[cut]; cut++) {
            double below = (sum - CHOICE_CUTS[cut]) / probability * (double)cell_size(line, i);
            offer(chooser, line, i, MIN((uint64_t)below, cell_size(line, i) - 1));
            if (i > 0)
                offer(chooser, line, i - 1, 0);
        }
    }
    return chooser_finish(chooser);
}

static bool find_point(uint64_t *out, struct line_state *line)
{
    gather_stops(line);
    form_cells(line);
    size_t count = line->stops->len;
    posterior_update(line->cells, count, line->grid, false);
    for (size_t i = 0; i < count; i++) {
        if (line->cells[i].probability / (double)cell_size(line, i) >= LINE_CONFIDENCE) {
            *out = stop_at(line, i)->point;
            return true;
        }
    }
    double rate = posterior_rate(line->cells, count, line->grid, SIDE_HIGH);
    posterior_update(line->cells, count, line->grid, true);
    struct choice choice = choose(line);
    struct plan_variant next = axis_setup(line->axis, choice.place, line->plain).variant;
    return choice_pursue(&choice, line->inquiry,
                         probe_of(PHASE_MINIMISE, line->inquiry->failing_end, &next, choice.runs), rate);
}

bool line_search(uint64_t *point, const struct axis *axis, const struct plan_variant *plain,
                 double zero_prior, const struct inquiry *inquiry, const struct rate_grid *grid)
{
    struct line_state line = {axis,    plain, zero_prior,
                              inquiry, grid,  g_array_new(FALSE, FALSE, sizeof(struct stop))};
    bool over = find_point(point, &line);
    g_array_unref(line.stops);
    g_free(line.cells);
    return over;
}
