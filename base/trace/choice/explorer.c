#include "base/trace/choice/explorer.h"

#include <string.h>

#include "base/trace/choice/draw.h"
#include "base/trace/code/origin.h"

#define EXIT_PLACE "syscall:exit"

enum { EXIT_HOLD_US = 1000, MANY_PLACES = 5000 };
enum { MAX_CALL_PLACES = 4096, FORGET_AFTER_RUNS = 100, TIMING_RUNS = 3, FIRST_RUNS = 100, FEW_PLACES = 500 };

/* The weights of places that are unlikely to matter, where the others have 1. */
static const double ALONE = 0.02, FIRST_ALONE = 0.2, SERVICE = 0.03;

struct call_reach {
    int arrivals, counted; /* the most in one run, and in the last that had any */
    int runs, last_run;
    double weight;
};

struct explorer {
    char **argv;
    int runs, call_runs;
    double seconds; /* of the quickest run */
    bool has_runtime;
    GPtrArray *coverages;
    GTree *calls; /* of struct call_reach, by place */
    json_t *near; /* borrowed for the run */
};

static int compare_places(const void *one, const void *other, void *unused)
{
    return strcmp(one, other);
}

struct explorer *explorer_new(void)
{
    struct explorer *explorer = g_new0(struct explorer, 1);
    explorer->coverages = g_ptr_array_new_with_free_func((GDestroyNotify)coverage_free);
    explorer->calls = g_tree_new_full(compare_places, NULL, g_free, g_free);
    return explorer;
}

static void start_afresh(struct explorer *explorer, char **argv)
{
    g_strfreev(explorer->argv);
    g_ptr_array_set_size(explorer->coverages, 0);
    g_tree_remove_all(explorer->calls);
    *explorer =
        (struct explorer){g_strdupv(argv), .coverages = explorer->coverages, .calls = explorer->calls};
}

static void list_code(GArray *candidates, const struct explorer *explorer, bool is_favoured)
{
    for (unsigned i = 0; i < explorer->coverages->len; i++) {
        struct coverage *coverage = explorer->coverages->pdata[i];
        coverage_set_near(coverage, explorer->near);
        ARRAY_EACH (uint32_t, place, coverage->reached) {
            const struct reach *reach = &coverage->places[*place];
            bool is_counted = reach->arrivals < MANY_ARRIVALS;
            double weight = reach->has_company ? 1 : is_counted ? ALONE : FIRST_ALONE;
            struct candidate candidate = {
                .image = coverage->image,
                .place = *place,
                .arrivals = is_counted ? reach->arrivals : 0,
                .weight = weight * coverage_share(coverage, *place),
                .nearness = reach->nearness,
            };
            if (coverage_is_favoured(coverage, *place) == is_favoured)
                g_array_append_val(candidates, candidate);
        }
    }
}

static void list_calls(GArray *candidates, const struct explorer *explorer)
{
    for (GTreeNode *node = g_tree_node_first(explorer->calls); node; node = g_tree_node_next(node)) {
        const struct call_reach *reach = g_tree_node_value(node);
        /* A place that only one run had, such as a temporary file, would not replay. */
        if (reach->runs >= MIN(explorer->call_runs, 2))
            g_array_append_vals(candidates,
                                &(struct candidate){.call = g_tree_node_key(node),
                                                    .arrivals = reach->arrivals,
                                                    .weight = reach->weight},
                                1);
    }
}

/* Whether the test is a program with lines of its own, which is then most likely where the race is. */
static bool is_native(const struct explorer *explorer)
{
    for (unsigned i = 0; i < explorer->coverages->len && !explorer->has_runtime; i++) {
        const struct coverage *coverage = explorer->coverages->pdata[i];
        if (coverage->is_own && coverage->image->files->len)
            return true;
    }
    return false;
}

/* The lines of installed libraries are slow to read, so a native test tries its own first. */
static bool is_time_for_libraries(const struct explorer *explorer)
{
    return !is_native(explorer) || explorer->runs > FIRST_RUNS;
}

/* Lines make a better answer than calls do, so a few lines are tried well before any call. */
static bool keeps_to_lines(const struct explorer *explorer, GArray *own)
{
    return !is_time_for_libraries(explorer) && own->len > 0 && own->len <= FEW_PLACES;
}

static enum focus choose_focus(const struct explorer *explorer, GArray *own, GRand *random)
{
    if (keeps_to_lines(explorer, own))
        return FOCUS_OWN;
    /* Among very many lines the right one is seldom drawn, while a program has few kinds of call. */
    double own_share = !own->len ? 0 : is_native(explorer) && own->len <= MANY_PLACES ? 0.88 : 0.5;
    double drawn = g_rand_double(random);
    if (drawn < own_share)
        return FOCUS_OWN;
    return drawn > 0.94 && explorer->runs > 2 && is_time_for_libraries(explorer) ? FOCUS_LIBRARIES
                                                                                 : FOCUS_CALLS;
}

/* A long hold may outlast its process. With a pause at the exit, the thread goes on among what has been torn down. */
static void add_exit(struct pauses *pauses, double run_seconds, GRand *random)
{
    bool has_long_hold = false;
    for (int i = 0; i < pauses->count; i++)
        has_long_hold |= (double)pauses->all[i].hold_us > run_seconds * G_USEC_PER_SEC / 4;
    if (has_long_hold && g_rand_boolean(random) && !pauses_have_place(pauses, EXIT_PLACE))
        pauses_add(pauses, &(struct job_pause){EXIT_PLACE, EXIT_HOLD_US, PAUSE_ALL_ARRIVALS});
}

enum focus explorer_begin(struct explorer *explorer, struct pauses *pauses, char **argv,
                          const struct job_exploration *exploration, int64_t run)
{
    if (!explorer->argv || !g_strv_equal((const char **)explorer->argv, (const char **)argv))
        start_afresh(explorer, argv);
    explorer->near = json_array_size(exploration->near) ? exploration->near : NULL;
    uint64_t seed = (uint64_t)exploration->seed;
    GRand *random =
        g_rand_new_with_seed_array((uint32_t[]){(uint32_t)seed, (uint32_t)(seed >> 32), (uint32_t)run}, 3);
    GArray *own = g_array_new(FALSE, FALSE, sizeof(struct candidate));
    GArray *others = g_array_new(FALSE, FALSE, sizeof(struct candidate));
    list_code(own, explorer, true);
    enum focus focus = choose_focus(explorer, own, random);
    if (focus == FOCUS_LIBRARIES)
        list_code(others, explorer, false);
    if (focus == FOCUS_CALLS)
        list_calls(others, explorer);
    /* The first runs are slowed by their probes, and may have hung. */
    double seconds = explorer->runs < TIMING_RUNS ? 0 : explorer->seconds;
    draw_pauses(pauses, others->len ? others : own, seconds, explorer->runs > FIRST_RUNS, random);
    if (!keeps_to_lines(explorer, own))
        add_exit(pauses, explorer->seconds, random);
    g_array_unref(others);
    g_array_unref(own);
    g_rand_free(random);
    explorer->runs++;
    explorer->call_runs += focus == FOCUS_CALLS;
    return focus;
}

/* A new build has taken its place, or the test no longer loads it. */
static bool is_outdated(const struct explorer *explorer, const struct coverage *coverage)
{
    for (unsigned i = 0; i < explorer->coverages->len; i++) {
        const struct coverage *other = explorer->coverages->pdata[i];
        if (other->last_run > coverage->last_run && strcmp(other->name, coverage->name) == 0)
            return true;
    }
    return explorer->runs - coverage->last_run > FORGET_AFTER_RUNS;
}

void explorer_end(struct explorer *explorer, double seconds)
{
    explorer->seconds = explorer->runs == 1 ? seconds : MIN(explorer->seconds, seconds);
    for (unsigned i = explorer->coverages->len; i-- > 0;)
        if (is_outdated(explorer, explorer->coverages->pdata[i]))
            g_ptr_array_remove_index(explorer->coverages, i);
}

struct coverage *explorer_coverage(struct explorer *explorer, struct image *image, const char *path,
                                   bool is_own)
{
    struct coverage *coverage = NULL;
    for (unsigned i = 0; i < explorer->coverages->len; i++)
        if (((struct coverage *)explorer->coverages->pdata[i])->image == image)
            coverage = explorer->coverages->pdata[i];
    if (!coverage) {
        coverage = coverage_new(image, strrchr(path, '/') + 1, is_own);
        g_ptr_array_add(explorer->coverages, coverage);
    }
    coverage->last_run = explorer->runs;
    coverage_set_near(coverage, explorer->near);
    return coverage;
}

static void count_place(struct explorer *explorer, const struct call_place *call, double weight)
{
    char *place = call_place_format(call);
    struct call_reach *reach = g_tree_lookup(explorer->calls, place);
    if (!reach && g_tree_nnodes(explorer->calls) < MAX_CALL_PLACES) {
        reach = g_new0(struct call_reach, 1);
        g_tree_insert(explorer->calls, g_steal_pointer(&place), reach);
    }
    g_free(place);
    if (!reach)
        return;
    if (reach->last_run != explorer->runs)
        *reach = (struct call_reach){reach->arrivals, 0, reach->runs + 1, explorer->runs, weight};
    reach->counted++;
    reach->arrivals = MAX(reach->arrivals, reach->counted);
}

void explorer_count_call(struct explorer *explorer, const struct call_place *call, const char *program)
{
    bool is_service = origin_is_service_thread(call->thread);
    count_place(explorer, call, is_service ? SERVICE : 1);
    if (is_service || !*call->object)
        return;
    /* The object's name may change from run to run, and so may the thread of a pool that does the work. */
    struct call_place any_object = *call, any_thread = *call;
    *any_object.object = '\0';
    g_strlcpy(any_thread.thread, program, sizeof any_thread.thread);
    count_place(explorer, &any_object, 0.5);
    count_place(explorer, &any_thread, 0.5);
}

void explorer_note_runtime(struct explorer *explorer)
{
    explorer->has_runtime = true;
}

bool explorer_looks_at_installed(const struct explorer *explorer, enum focus focus)
{
    return focus == FOCUS_LIBRARIES || (explorer->near && is_time_for_libraries(explorer));
}
