#include "worker/fault.h"

#include <signal.h>
#include <string.h>

#include "worker/memory.h"
#include "worker/tree.h"

enum {
    SHELL_NOT_FOUND = 127,
    SHELL_SIGNAL_BASE = 128,
    SHUTDOWN_GAP_MS = 50,        /* between the signals to the processes of a service that is being stopped */
    OOM_READING_GAP_US = 100000, /* a reading can cost as much as a trivial run */
};

static const int64_t FULL_BYTES = 1 << 20;
/* A program that ran out of room often deletes what it had written. */
static const int64_t NEARLY_FULL_BYTES = (int64_t)4 << 30;

void fault_watch(struct job *job)
{
    int64_t now_us = g_get_monotonic_time();
    if (now_us - job->oom_kills_read_us < OOM_READING_GAP_US)
        return;
    job->oom_kills = memory_kills();
    job->oom_kills_read_us = now_us;
}

static int check_disks(struct job *job, int64_t least_bytes, struct error *err)
{
    const char *paths[] = {job->slot->scratch, job->holds_place ? job->checkout : NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(paths) && paths[i]; i++)
        if (tree_free_bytes(paths[i]) < least_bytes) {
            job->filled_disk = true;
            return error_set(err, ERR_INTERNAL, "the disk that holds %s is full", paths[i]);
        }
    return 0;
}

int fault_check_space(struct job *job, struct error *err)
{
    return check_disks(job, FULL_BYTES, err);
}

static int check_room(struct job *job, const char *output, struct error *err)
{
    return check_disks(job, strcasestr(output, "No space left on device") ? NEARLY_FULL_BYTES : FULL_BYTES,
                       err);
}

/* The disk looks empty to a user who is over quota. */
static int check_quota(struct job *job, const char *output, struct error *err)
{
    if (!strcasestr(output, "Disk quota exceeded"))
        return 0;
    job->filled_disk = true;
    return error_set(err, ERR_INTERNAL, "the worker's disk quota is used up");
}

bool fault_is_of_space(struct job *job, const char *message)
{
    struct error ignored;
    return job->filled_disk || check_room(job, message, &ignored) < 0 ||
           check_quota(job, message, &ignored) < 0;
}

static int check_memory(const struct job *job, struct error *err)
{
    return memory_kills() != job->oom_kills
               ? error_set(err, ERR_INTERNAL, "the host ran out of memory and killed a process")
               : 0;
}

static bool is_kill(int signal)
{
    return signal == SIGKILL || signal == SIGTERM;
}

static int killed_from_outside(int signal, struct error *err)
{
    return error_set(err, ERR_INTERNAL, "it was killed from outside, by SIG%s", sigabbrev_np(signal));
}

/* Also one that a shell reports, as its exit code. */
static int any_signal(const struct outcome *outcome)
{
    if (outcome->was_terminated)
        return SIGTERM;
    return outcome->signal ? outcome->signal : outcome->exit_code - SHELL_SIGNAL_BASE;
}

/* Only the first word of the line is sure to be the host's to provide. An old commit may want any tool. */
static int check_tool(const struct job *job, const struct outcome *outcome, const char *output,
                      struct error *err)
{
    if (outcome->exit_code != SHELL_NOT_FOUND || job->slot->workshop->options.embedded ||
        json_object_get(json_object_get(job->build, "env"), "PATH"))
        return 0;
    const char *line = json_get_text(job->build, "command", "");
    char *word = g_strndup(line, strcspn(line, " \t\n;&|"));
    char *quoted = g_regex_escape_string(word, -1);
    char *complaint = g_strdup_printf("^/bin/sh: .*\\b%s: (command )?not found$", quoted);
    int rc = !strchr(word, '/') && g_regex_match_simple(complaint, output, G_REGEX_MULTILINE, 0)
                 ? error_set(err, ERR_INTERNAL, "this host has no program %s", word)
                 : 0;
    g_free(complaint);
    g_free(quoted);
    g_free(word);
    return rc;
}

int fault_check_build(struct job *job, const struct outcome *outcome, const char *output, struct error *err)
{
    if (check_memory(job, err) < 0)
        return -1;
    if (is_kill(any_signal(outcome)))
        return killed_from_outside(any_signal(outcome), err);
    if (check_room(job, output, err) < 0 || check_quota(job, output, err) < 0)
        return -1;
    return check_tool(job, outcome, output, err);
}

/* With most of the memory in one of its processes, a run was no victim of its neighbours. */
static bool exhausted_memory(const struct job *job, const struct outcome *outcome)
{
    return memory_kills() != job->oom_kills && outcome->peak_bytes > memory_limit_bytes() / 2;
}

/* Whether the signal that ended a run is meant for the whole worker. A test can send either kind to itself. */
static bool is_shutting_down(const struct job *job, const struct outcome *outcome)
{
    struct error ignored;
    const struct workshop *workshop = job->slot->workshop;
    return outcome->was_terminated ||
           (!workshop->options.embedded && !outcome->timed_out && is_kill(any_signal(outcome)) &&
            (runner_pause(job->slot->runner, SHUTDOWN_GAP_MS, &ignored) < 0 || workshop->draining));
}

int fault_check_run(struct job *job, const struct outcome *outcome, struct error *err)
{
    if (is_shutting_down(job, outcome))
        return killed_from_outside(any_signal(outcome), err);
    /* On a person's own machine there is no other host to ask, and being killed may be the very failure. */
    bool counts_kills = job->slot->workshop->options.embedded || exhausted_memory(job, outcome);
    return !counts_kills && check_memory(job, err) < 0 ? -1 : fault_check_space(job, err);
}
