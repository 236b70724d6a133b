#include "worker/task/fault.h"

#include <signal.h>
#include <string.h>

#include "base/files/tree.h"
#include "worker/linux/machine.h"

enum {
    SHELL_NOT_FOUND = 127,
    SHELL_SIGNAL_BASE = 128,
    SHUTDOWN_GAP_MS = 50,        /* between the signals to the processes of a service that is being stopped */
    OOM_READING_GAP_US = 100000, /* a reading can cost as much as a trivial run */
};

static const int64_t FULL_BYTES = 1 << 20;
/* A program that ran out of room often deletes what it had written. */
static const int64_t NEARLY_FULL_BYTES = (int64_t)4 << 30;

void fault_watch(struct task *task)
{
    int64_t now_us = g_get_monotonic_time();
    if (now_us - task->oom_kills_read_us < OOM_READING_GAP_US)
        return;
    task->oom_kills = machine_memory_kills();
    task->oom_kills_read_us = now_us;
}

static int check_disks(struct task *task, int64_t least_bytes, struct error *err)
{
    const char *paths[] = {task->slot->scratch, task->is_in_place ? task->checkout : NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(paths) && paths[i]; i++)
        if (tree_free_bytes(paths[i]) < least_bytes) {
            task->filled_disk = true;
            return error_set(err, ERR_INTERNAL, "the disk that holds %s is full", paths[i]);
        }
    return 0;
}

int fault_check_space(struct task *task, struct error *err)
{
    return check_disks(task, FULL_BYTES, err);
}

static int check_room(struct task *task, const char *output, struct error *err)
{
    return check_disks(task, strcasestr(output, "No space left on device") ? NEARLY_FULL_BYTES : FULL_BYTES,
                       err);
}

/* The disk looks empty to a user who is over quota. */
static int check_quota(struct task *task, const char *output, struct error *err)
{
    if (!strcasestr(output, "Disk quota exceeded"))
        return 0;
    task->filled_disk = true;
    return error_set(err, ERR_INTERNAL, "the worker's disk quota is used up");
}

bool fault_is_of_space(struct task *task, const char *message)
{
    struct error ignored;
    return task->filled_disk || check_room(task, message, &ignored) < 0 ||
           check_quota(task, message, &ignored) < 0;
}

static int check_memory(const struct task *task, struct error *err)
{
    return machine_memory_kills() != task->oom_kills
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

/* The signal that ended a command, also if a shell reported it as an exit code. */
static int any_signal(const struct outcome *outcome)
{
    if (outcome->was_terminated)
        return SIGTERM;
    return outcome->signal ? outcome->signal : MAX(outcome->exit_code, 0) - SHELL_SIGNAL_BASE;
}

/* Only the first word of the line is sure to be the host's to provide. An old commit may want any tool. */
static int check_tool(const struct task *task, const struct outcome *outcome, const char *output,
                      struct error *err)
{
    if (outcome->exit_code != SHELL_NOT_FOUND || task->slot->state->options.embedded ||
        json_object_get(task->job.build.env, "PATH"))
        return 0;
    const char *line = task->job.build.command;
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

int fault_check_build(struct task *task, const struct outcome *outcome, const char *output, struct error *err)
{
    if (check_memory(task, err) < 0)
        return -1;
    if (is_kill(any_signal(outcome)))
        return killed_from_outside(any_signal(outcome), err);
    if (check_room(task, output, err) < 0 || check_quota(task, output, err) < 0)
        return -1;
    return check_tool(task, outcome, output, err);
}

/* A run that used most of the memory itself is to blame for the kill, rather than the runs beside it. */
static bool exhausted_memory(const struct task *task, const struct outcome *outcome)
{
    return machine_memory_kills() != task->oom_kills &&
           outcome->peak_bytes > machine_memory_limit_bytes() / 2;
}

/* Whether the signal that ended a run is meant for the whole worker. A test can send either kind to itself. */
static bool is_shutting_down(const struct task *task, const struct outcome *outcome)
{
    struct error ignored;
    const struct worker_state *state = task->slot->state;
    return outcome->was_terminated ||
           (!state->options.embedded && !outcome->timed_out && is_kill(any_signal(outcome)) &&
            (runner_pause(task->slot->runner, SHUTDOWN_GAP_MS, &ignored) < 0 || state->draining));
}

int fault_check_run(struct task *task, const struct outcome *outcome, struct error *err)
{
    if (is_shutting_down(task, outcome))
        return killed_from_outside(any_signal(outcome), err);
    /* On a person's own machine there is no other host to ask, and being killed may be the very failure. */
    bool counts_kills = task->slot->state->options.embedded || exhausted_memory(task, outcome);
    return !counts_kills && check_memory(task, err) < 0 ? -1 : fault_check_space(task, err);
}
