#include "base/process/freezer.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/process/kill_tree.h"

/* A seed's longest freeze lies between these, on a log scale. */
static const double SHORT_FREEZE_S = 0.003, LONG_FREEZE_S = 1.5;
/* Gaps grow with the time that the command has run, so that a test of any length gets several freezes. */
static const double SHORT_GAP_S = 0.002, LONG_GAP_S = 0.2, GAP_SHARE = 0.25;
/* Beyond one long freeze, a command is frozen for at most this many times as long as it runs. */
static const double MOST_FROZEN_RATIO = 3;

static void plan_next(struct freezer *freezer, double ran_s)
{
    double gap_s = CLAMP(ran_s * GAP_SHARE, SHORT_GAP_S, LONG_GAP_S);
    double earned_s = (freezer->frozen_s - LONG_FREEZE_S) / MOST_FROZEN_RATIO;
    freezer->due_s = MAX(ran_s, earned_s) + g_rand_double_range(freezer->random, 0, 2 * gap_s);
}

struct freezer freezer_start(uint32_t seed, uint32_t mark)
{
    struct freezer freezer = {.mark = mark, .due_s = INFINITY};
    if (seed) {
        freezer.random = g_rand_new_with_seed(seed);
        freezer.longest_s =
            SHORT_FREEZE_S * pow(LONG_FREEZE_S / SHORT_FREEZE_S, g_rand_double(freezer.random));
        plan_next(&freezer, 0);
    }
    return freezer;
}

int freezer_stop(struct freezer *freezer)
{
    g_clear_pointer(&freezer->random, g_rand_free);
    return freezer->has_frozen ? 0 : freezer->refusal;
}

double freezer_seconds_left(const struct freezer *freezer, double ran_s)
{
    return MAX(freezer->due_s - ran_s, 0);
}

/* A thread that is ending has lost its program, and cannot be traced either. */
static bool is_ending(pid_t thread)
{
    char path[32], target[1];
    g_snprintf(path, sizeof path, "/proc/%d/exe", thread);
    return readlink(path, target, sizeof target) < 0 && errno != EACCES;
}

static void stop_threads(struct freezer *freezer, pid_t process)
{
    char path[32];
    g_snprintf(path, sizeof path, "/proc/%d/task", process);
    GDir *threads = g_dir_open(path, 0, NULL);
    for (const char *name; threads && (name = g_dir_read_name(threads));) {
        pid_t thread = (pid_t)g_ascii_strtoll(name, NULL, 10);
        int cause = ptrace(PTRACE_SEIZE, thread, NULL, NULL) == 0 ? 0 : errno;
        if (!cause)
            freezer->has_frozen |= ptrace(PTRACE_INTERRUPT, thread, NULL, NULL) == 0;
        else if (cause != ESRCH && !is_ending(thread))
            freezer->refusal = cause;
    }
    g_clear_pointer(&threads, g_dir_close);
}

/* The youngest stops first and runs on last, so a child that traces its parent, as LeakSanitizer's does, does not
 * find us in its place. */
static void stop_processes(struct freezer *freezer)
{
    freezer->refusal = 0;
    GArray *processes = kill_tree_members(freezer->mark);
    for (guint i = processes->len; i-- > 0;)
        stop_threads(freezer, g_array_index(processes, pid_t, i));
    g_array_unref(processes);
}

double freezer_freeze(struct freezer *freezer, double ran_s, int interrupt)
{
    if (ran_s < freezer->due_s)
        return 0;
    int64_t started_us = g_get_monotonic_time();
    stop_processes(freezer);
    /* A thread also refuses while a child of its own traces it, and that child may be newer than our list. */
    if (freezer->refusal && !freezer->has_frozen)
        stop_processes(freezer);
    double length_s = freezer->longest_s * g_rand_double_range(freezer->random, 0.5, 1);
    if (freezer->has_frozen)
        poll(&(struct pollfd){interrupt, POLLIN}, 1, (int)ceil(length_s * 1000));
    double frozen_s = (double)(g_get_monotonic_time() - started_us) / G_USEC_PER_SEC;
    freezer->frozen_s += frozen_s;
    plan_next(freezer, ran_s);
    return frozen_s;
}

bool freezer_thaw(const struct freezer *freezer, pid_t thread, int status)
{
    if (!freezer->random || !WIFSTOPPED(status))
        return false;
    /* A signal that came first is still to be delivered. */
    long signal = status >> 16 == PTRACE_EVENT_STOP ? 0 : WSTOPSIG(status);
    ptrace(PTRACE_DETACH, thread, NULL, signal);
    return true;
}
