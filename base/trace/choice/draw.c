#include "base/trace/choice/draw.h"

#include <math.h>

enum { MAX_DRAWN = 48, MANY_DRAWN = 12, LATEST_UNCOUNTED_ARRIVAL = 64 };

/* A hold must outlast what the other threads have to do, which grows with the length of the test. */
static const double SHORTEST_HOLD_S = 0.0005, LEAST_TOP_S = 0.015, MOST_TOP_S = 0.3, RARE_FACTOR = 10;
static const double FAR_TOP_S = 1;
/* Brief holds only put threads in order, and cost so little that a run can have many. */
static const double BRIEF_LOW_S = 0.0001, BRIEF_TOP_S = 0.0015;

static double log_uniform(GRand *random, double low, double high)
{
    return low * pow(high / low, g_rand_double(random));
}

/* Most races need one to three pauses. More at once find the right ones sooner, and for a small
 * test they amount to a random schedule. */
static int draw_count(unsigned candidates, GRand *random)
{
    double most = CLAMP(candidates, 3, MAX_DRAWN);
    return (int)log_uniform(random, 1.5, most + 1);
}

static double weight_of(const struct candidate *candidate, bool only_near)
{
    return candidate->weight * (only_near ? candidate->nearness : 1);
}

/* NULL if none has any weight. */
static const struct candidate *draw_place(GArray *candidates, bool only_near, GRand *random)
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

void draw_pauses(struct pauses *pauses, GArray *candidates, double run_seconds, bool goes_far, GRand *random)
{
    double top_s = CLAMP(run_seconds * 1.5, LEAST_TOP_S, MOST_TOP_S);
    bool goes_near = g_rand_double(random) < 0.6, has_long_hold = g_rand_double(random) < 0.06;
    int count = draw_count(candidates->len, random);
    bool is_brief = top_s < MOST_TOP_S && g_rand_double(random) < (count > MANY_DRAWN ? 0.8 : 0.3);
    for (int left = count; left > 0; left--) {
        const struct candidate *drawn =
            goes_near && g_rand_double(random) < 0.8 ? draw_place(candidates, true, random) : NULL;
        if (!drawn && !(drawn = draw_place(candidates, false, random)))
            return;
        char *place = drawn->call ? g_strdup(drawn->call) : places_name(drawn->image, drawn->place);
        int which = draw_which(drawn->arrivals, random);
        double hold_s = log_uniform(random, SHORTEST_HOLD_S, top_s);
        if (is_brief)
            hold_s = log_uniform(random, BRIEF_LOW_S, BRIEF_TOP_S);
        /* Holds at every arrival add up. */
        else if (which == PAUSE_ALL_ARRIVALS && (!drawn->arrivals || drawn->arrivals > 2 * MANY_DRAWN))
            hold_s = log_uniform(random, SHORTEST_HOLD_S / 5, top_s / 5);
        else if (has_long_hold && which != PAUSE_ALL_ARRIVALS && left <= 2)
            hold_s = log_uniform(random, top_s, MAX(top_s * RARE_FACTOR, goes_far * FAR_TOP_S));
        if (place && !pauses_have_place(pauses, place))
            pauses_add(pauses, &(struct job_pause){place, rounded_us(hold_s), which});
        g_free(place);
    }
}
