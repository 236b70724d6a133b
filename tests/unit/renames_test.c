/* Which signatures may be one failure, and when the runs show that one took the place of the other. */
#include "tests/unit/check.h"

#include <glib.h>

#include "core/plan/handover.h"
#include "core/signature/likeness.h"

static json_t *assertion(const char *expression, const char *function, const char *file)
{
    return json_pack("{s:s,s:s,s:s}", "expression", expression, "function", function, "file", file);
}

static void only_a_refactoring_is_alike(void **state)
{
    static const struct {
        const char *expression, *function, *file;
        bool alike, slight;
    } cases[] = {
        {"q->count > 0", "queue_pop", "queue.c", true, true},
        {"q->size > 0", "take", "queue.c", true, true},
        {"r->size > 0", "ring_pop", "ring.c", true, false},
        {"(q->size >", "queue_pop", "queue.c", true, false},
        {"lock != NULL", "queue_pop", "queue.c", false, false},
        {"s->backlog > 0", "socket_accept", "socket.c", false, false},
    };
    json_t *old = assertion("q->size > 0", "queue_pop", "queue.c");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        json_t *new = assertion(cases[i].expression, cases[i].function, cases[i].file);
        struct rewording rewording = rewording_of(old, new);
        assert_int_equal(likeness_is_close(old, new), cases[i].alike);
        assert_int_equal(likeness_is_close(new, old), cases[i].alike);
        assert_int_equal(rewording.is_slight, cases[i].slight);
        rewording_clear(&rewording);
        json_decref(new);
    }
    json_decref(old);
}

enum { COMMITS = 40, WORLDS = 300, MAX_RUNS = 20000 };

/* The old form fails before old_end, and the new one from new_start on. */
struct world {
    double rate;
    int32_t old_end, new_start;
};

static void run_once(struct handover_site *site, const struct world *world, GRand *rng)
{
    bool fails[FORM_COUNT] = {site->commit < world->old_end && g_rand_double(rng) < world->rate,
                              site->commit >= world->new_start && g_rand_double(rng) < world->rate};
    site->runs++;
    site->passes += !fails[FORM_OLD] && !fails[FORM_NEW];
    for (int form = 0; form < FORM_COUNT; form++) {
        site->failures[form] += fails[form];
        site->shown[form] |= fails[form];
    }
}

/* Starts from one failure at each end, and runs whatever is asked for. */
static struct handover follow(const struct world *world, GRand *rng)
{
    int32_t parents[COMMITS];
    struct plan_commit commits[COMMITS];
    struct handover_site sites[COMMITS];
    for (int32_t c = 0; c < COMMITS; c++) {
        parents[c] = c - 1;
        commits[c] = (struct plan_commit){&parents[c], c > 0, .suspect = g_rand_double(rng) < 0.1};
        sites[c] = (struct handover_site){.commit = c};
    }
    while (!sites[0].shown[FORM_OLD])
        run_once(&sites[0], world, rng);
    while (!sites[COMMITS - 1].shown[FORM_NEW])
        run_once(&sites[COMMITS - 1], world, rng);
    struct plan_problem problem = {.commits = commits, .commit_count = COMMITS};
    for (int runs = 0;; runs++) {
        struct handover handover = handover_judge(&problem, sites, COMMITS, false);
        if (handover.state != HANDOVER_SOUGHT && handover.state != HANDOVER_LOCATED)
            return handover;
        assert_true(runs < MAX_RUNS);
        run_once(&sites[handover.probe], world, rng);
        /* Meanwhile, the search itself runs the commit at which the new form starts, and its parent. */
        if (handover.state == HANDOVER_SOUGHT && runs % 8 == 0)
            run_once(&sites[world->new_start - g_rand_boolean(rng)], world, rng);
    }
}

static int count_joins(int32_t old_outlasts_by, guint32 seed)
{
    GRand *rng = g_rand_new_with_seed(seed);
    int joins = 0;
    for (int i = 0; i < WORLDS; i++) {
        int32_t start = g_rand_int_range(rng, 5, COMMITS - 1);
        struct world world = {g_rand_double_range(rng, 0.05, 1), start + old_outlasts_by, start};
        struct handover handover = follow(&world, rng);
        joins += handover.state == HANDOVER_CERTAIN;
        if (handover.state == HANDOVER_CERTAIN && old_outlasts_by == 0)
            assert_int_equal(handover.first_new, start);
    }
    g_rand_free(rng);
    return joins;
}

static void a_handover_is_found(void **state)
{
    assert_in_range(count_joins(0, 1), WORLDS * 97 / 100, WORLDS);
}

static void a_bug_on_every_commit_is_none(void **state)
{
    assert_in_range(count_joins(COMMITS, 2), 0, WORLDS / 100);
}

static void nor_is_a_bug_that_was_fixed_earlier(void **state)
{
    assert_int_equal(count_joins(-2, 3), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_a_refactoring_is_alike),
                                       cmocka_unit_test(a_handover_is_found),
                                       cmocka_unit_test(a_bug_on_every_commit_is_none),
                                       cmocka_unit_test(nor_is_a_bug_that_was_fixed_earlier)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
