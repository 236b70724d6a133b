#include "base/trace/choice/draw.h"

#include <math.h>

enum {
    MAX_DRAWN = 48,
    MANY_DRAWN = 12,
    BUSY_ARRIVALS = 24,
    MAX_BUSY_PAUSES = 3,
    LATEST_UNCOUNTED_ARRIVAL = 64
};

/* A hold must outlast what the other threads have to do, which grows with the length of the test. */
static const double SHORTEST_HOLD_S = 0.0005, LEAST_TOP_S = 0.015, MOST_TOP_S = 0.3, RARE_FACTOR = 10;
static const double FAR_TOP_S = 1;
/* Brief holds only put threads in order, and cost so little that a run can have many. */
static const double BRIEF_LOW_S = 0.0001, BRIEF_TOP_S = 0.0015;

static double log_uniform(GRand *random, double low, double high)
{
    return low * pow(high / low, g_rand_double(random));
}

/* Most races need one to three pauses. More at once find the right ones sooner. In a small test, a pause at every
 * place gives a random schedule, which is the best hope when few pauses have failed. */
static int draw_count(GArray *candidates, bool may_fill, GRand *random)
{
    double places = 0;
    ARRAY_EACH (struct candidate, candidate, candidates)
        places += candidate->weight;
    double most = CLAMP(places, 3, MAX_DRAWN);
    bool fills = may_fill && places <= 2 * MAX_DRAWN && g_rand_double(random) < 0.4;
    return (int)(fills ? most : log_uniform(random, 1.5, most + 1));
}

static double weight_of(const struct candidate *candidate, bool only_near)
{
    return candidate->weight * (only_near ? candidate->nearness : 1);
}

/* NULL if none has any weight. */
static struct candidate *draw_place(GArray *candidates, bool only_near, GRand *random)
{
    double left = 0;
    ARRAY_EACH (struct candidate, candidate, candidates)
        left += weight_of(candidate, only_near);
    left *= g_rand_double(random);
    ARRAY_EACH (struct candidate, candidate, candidates)
        if ((left -= weight_of(candidate, only_near)) < 0)
            return candidate;
    return NULL;
}

static int draw_which(int arrivals, GRand *random)
{
    double drawn = g_rand_double(random);
    if (arrivals == 1 || drawn < 0.35)
        return 0;
    if (drawn < 0.7)
        return PAUSE_ALL_ARRIVALS;
    if (arrivals && g_rand_boolean(random))
        return g_rand_int_range(random, 1, arrivals);
    return (int)log_uniform(random, 1, arrivals ? arrivals : LATEST_UNCOUNTED_ARRIVAL);
}

/* Two digits are enough, and read better. */
static int64_t rounded_us(double seconds)
{
    int64_t us = (int64_t)(seconds * G_USEC_PER_SEC), unit = 1;
    while (us / unit >= 100)
        unit *= 10;
    return us / unit * unit;
}

/* What the holds of one run have in common. */
struct style {
    double low_s, top_s;
    double brief_share;
    int long_holds; /* still to be drawn, above top_s */
    double long_top_s;
    int busy_pauses; /* still allowed: those that hold every arrival at a place that has many */
};

static struct style draw_style(int count, double run_seconds, bool goes_far, GRand *random)
{
    double top_s = CLAMP(run_seconds * 1.5, LEAST_TOP_S, MOST_TOP_S);
    struct style style = {SHORTEST_HOLD_S, top_s,
                          .long_top_s = MAX(top_s * RARE_FACTOR, goes_far * FAR_TOP_S),
                          .busy_pauses = MAX_BUSY_PAUSES};
    double drawn = g_rand_double(random);
    if (drawn < 0.06)
        style.long_holds = 2;
    else if (drawn < 0.16 && count <= MANY_DRAWN)
        style.low_s = top_s / 3;
    else if (drawn > (count > MANY_DRAWN ? 0.2 : 0.7) && top_s < MOST_TOP_S)
        style.brief_share = 0.8;
    return style;
}

static struct job_pause draw_pause(struct style *style, const struct candidate *candidate, GRand *random)
{
    int which = draw_which(candidate->arrivals, random);
    bool is_busy =
        which == PAUSE_ALL_ARRIVALS && (!candidate->arrivals || candidate->arrivals > BUSY_ARRIVALS);
    double hold_s;
    if (g_rand_double(random) < style->brief_share)
        hold_s = log_uniform(random, BRIEF_LOW_S, BRIEF_TOP_S);
    else if (is_busy) /* its holds add up */
        hold_s = log_uniform(random, style->low_s / 5, style->top_s / 5);
    else if (which != PAUSE_ALL_ARRIVALS && style->long_holds-- > 0)
        hold_s = log_uniform(random, style->top_s, style->long_top_s);
    else
        hold_s = log_uniform(random, style->low_s, style->top_s);
    return (struct job_pause){.hold_us = rounded_us(hold_s),
                              is_busy && style->busy_pauses-- <= 0 ? 0 : which};
}

void draw_pauses(struct pauses *pauses, GArray *candidates, double run_seconds, bool goes_far, GRand *random)
{
    int count = draw_count(candidates, goes_far && !pauses->count, random);
    struct style style = draw_style(count, run_seconds, goes_far, random);
    bool goes_near = g_rand_double(random) < 0.6;
    for (int i = 0; i < count; i++) {
        struct candidate *drawn =
            goes_near && g_rand_double(random) < 0.8 ? draw_place(candidates, true, random) : NULL;
        if (!drawn && !(drawn = draw_place(candidates, false, random)))
            return;
        drawn->weight = 0;
        char *place = drawn->call ? g_strdup(drawn->call) : places_name(drawn->image, drawn->place);
        if (place && !pauses_have_place(pauses, place)) {
            struct job_pause pause = draw_pause(&style, drawn, random);
            pause.place = place;
            pauses_add(pauses, &pause);
        }
        g_free(place);
    }
}
