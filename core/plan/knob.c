#include "core/plan/knob.h"

#include <glib.h>

#include "core/plan/choice.h"
#include "core/plan/cost.h"

static const double KNOB_CONFIDENCE = 0.98;
static const double NO_EFFECT_PRIOR = 0.1;
static const double ONE_VALUE_PRIOR = 0.9; /* that the value at a range's upper limit fails by itself */

/* One limit is held and the other moves. The answer is the least width between them that fails. */
struct axis {
    const struct inquiry *inquiry;
    const struct rate_grid *grid;
    struct plan_variant widest;
    bool moves_low;
    double zero_prior; /* that the width is 0 */
    GArray *stops;     /* of struct stop, by rising width, from 0 to the widest */
    /* Cell i holds the widths above stop i - 1, up to stop i. */
    struct cell *cells;
};

struct stop {
    uint64_t width;
    struct tally tally;
};

static struct stop *stop_at(const struct axis *axis, size_t index)
{
    return &g_array_index(axis->stops, struct stop, index);
}

static uint64_t cell_width(const struct axis *axis, size_t index)
{
    return index == 0 ? 1 : stop_at(axis, index)->width - stop_at(axis, index - 1)->width;
}

static uint64_t width_of(const struct plan_variant *variant)
{
    return variant->knob_high - variant->knob_low;
}

static struct plan_variant variant_at(const struct axis *axis, uint64_t width)
{
    struct plan_variant variant = axis->widest;
    if (axis->moves_low)
        variant.knob_low = variant.knob_high - width;
    else
        variant.knob_high = variant.knob_low + width;
    return variant;
}

static struct tally *tally_at(struct axis *axis, uint64_t width)
{
    guint i = 0;
    while (i < axis->stops->len && stop_at(axis, i)->width < width)
        i++;
    if (i == axis->stops->len || stop_at(axis, i)->width != width)
        g_array_insert_vals(axis->stops, i, &(struct stop){.width = width}, 1);
    return &stop_at(axis, i)->tally;
}

/* Runs without the knob count as runs at its widest. */
static struct tally *tally_for(struct axis *axis, const struct plan_probe *probe)
{
    uint64_t width = probe->variant.knob == PLAN_NONE ? width_of(&axis->widest) : width_of(&probe->variant);
    struct plan_variant variant = variant_at(axis, width);
    if (probe->variant.knob == PLAN_NONE)
        variant.knob = PLAN_NONE;
    bool on_axis = probe->commit == axis->inquiry->failing_end && width <= width_of(&axis->widest) &&
                   inquiry_matches(axis->inquiry, probe, &variant);
    return on_axis ? tally_at(axis, width) : NULL;
}

static void gather_stops(struct axis *axis)
{
    const struct plan_evidence *evidence = axis->inquiry->evidence;
    tally_at(axis, 0);
    tally_at(axis, width_of(&axis->widest));
    for (size_t i = 0; i < evidence->trial_count; i++) {
        struct tally *tally = tally_for(axis, &evidence->trials[i].probe);
        if (tally)
            tally_add(tally, &evidence->trials[i]);
    }
    for (size_t i = 0; i < evidence->in_flight_count; i++) {
        struct tally *tally = tally_for(axis, &evidence->in_flight[i]);
        if (tally)
            tally->pending += evidence->in_flight[i].runs;
    }
}

static void form_cells(struct axis *axis)
{
    size_t count = axis->stops->len;
    struct counts narrower = {0}, wider = {0};
    axis->cells = g_new0(struct cell, count);
    for (size_t i = 0; i < count; i++) {
        struct counts own = counts_of(&stop_at(axis, i)->tally),
                      mirrored = counts_of(&stop_at(axis, count - 1 - i)->tally);
        axis->cells[i].prior =
            i == 0 ? axis->zero_prior
                   : (1 - axis->zero_prior) * (double)cell_width(axis, i) / (double)width_of(&axis->widest);
        axis->cells[i].counts[SIDE_LOW] = narrower;
        counts_add(&narrower, &own, 1);
        counts_add(&wider, &mirrored, 1);
        axis->cells[count - 1 - i].counts[SIDE_HIGH] = wider;
    }
}

/* Offers the width that is so many steps below a stop. */
static void offer(struct chooser *chooser, const struct axis *axis, size_t stop, uint64_t below)
{
    if (below == 0 && tally_is_closed(&stop_at(axis, stop)->tally))
        return;
    double *shares = g_new0(double, axis->stops->len);
    for (size_t i = 0; i < stop; i++)
        shares[i] = 1;
    shares[stop] = 1 - (double)below / (double)cell_width(axis, stop);
    chooser_consider(
        chooser,
        &(struct offer){.place = stop_at(axis, stop)->width - below, .high_share = shares, .testable = 1});
    g_free(shares);
}

static struct choice choose(const struct axis *axis)
{
    struct cost cost =
        cost_of_scenario(axis->inquiry->problem, axis->inquiry->evidence, axis->widest.scenario);
    struct chooser *chooser = chooser_new(axis->cells, axis->stops->len, axis->grid, cost.run_seconds);
    double sum = 0;
    size_t cut = 0;
    for (size_t i = 0; i < axis->stops->len; i++) {
        double probability = axis->cells[i].probability;
        sum += probability;
        for (; cut < CHOICE_CUT_COUNT && sum > CHOICE_CUTS[cut]; cut++) {
            double below = (sum - CHOICE_CUTS[cut]) / probability * (double)cell_width(axis, i);
            offer(chooser, axis, i, MIN((uint64_t)below, cell_width(axis, i) - 1));
            if (i > 0)
                offer(chooser, axis, i - 1, 0);
        }
    }
    return chooser_finish(chooser);
}

static bool find_width(struct plan_variant *out, struct axis *axis)
{
    gather_stops(axis);
    form_cells(axis);
    size_t count = axis->stops->len;
    posterior_update(axis->cells, count, axis->grid, false);
    for (size_t i = 0; i < count; i++) {
        if (axis->cells[i].probability / (double)cell_width(axis, i) >= KNOB_CONFIDENCE) {
            *out = variant_at(axis, stop_at(axis, i)->width);
            return true;
        }
    }
    double rate = posterior_rate(axis->cells, count, axis->grid, SIDE_HIGH);
    posterior_update(axis->cells, count, axis->grid, true);
    struct choice choice = choose(axis);
    struct plan_variant next = variant_at(axis, choice.place);
    return choice_pursue(&choice, axis->inquiry,
                         probe_of(PHASE_MINIMISE, axis->inquiry->failing_end, &next, choice.runs), rate);
}

/* A stage that moves one limit inwards, and leaves it if the search is hopeless. */
static bool move_limit(struct plan_variant *variant, const struct inquiry *inquiry,
                       const struct rate_grid *grid, bool moves_low)
{
    struct axis axis = {.inquiry = inquiry,
                        .grid = grid,
                        .widest = *variant,
                        .moves_low = moves_low,
                        .zero_prior = moves_low ? ONE_VALUE_PRIOR : NO_EFFECT_PRIOR,
                        .stops = g_array_new(FALSE, FALSE, sizeof(struct stop))};
    bool over = find_width(variant, &axis);
    g_array_unref(axis.stops);
    g_free(axis.cells);
    return over;
}

/* As when the runtime does not know the knob, whatever its value. */
static bool never_runs(const struct plan_evidence *evidence, int knob)
{
    bool tried = false;
    for (size_t i = 0; i < evidence->trial_count; i++) {
        if (evidence->trials[i].probe.variant.knob != knob)
            continue;
        if (evidence->trials[i].status == TRIAL_RAN)
            return false;
        tried = true;
    }
    return tried;
}

bool knob_narrow(struct plan_variant *variant, const struct inquiry *inquiry, const struct rate_grid *grid,
                 int knob)
{
    if (never_runs(inquiry->evidence, knob))
        return true;
    const struct plan_knob *limits = &inquiry->problem->knobs[knob];
    struct plan_variant narrowed = *variant;
    narrowed.knob = knob;
    narrowed.knob_low = limits->low;
    narrowed.knob_high = limits->high;
    if (!move_limit(&narrowed, inquiry, grid, false))
        return false;
    /* It fails with next to nothing let through, as it would if the knob did nothing. */
    if (width_of(&narrowed) == 0)
        return true;
    if (limits->is_range && !move_limit(&narrowed, inquiry, grid, true))
        return false;
    if (width_of(&narrowed) < limits->high - limits->low)
        *variant = narrowed;
    return true;
}
