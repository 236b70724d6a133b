#include "worker/fault.h"

#include <signal.h>
#include <string.h>
#include <sys/statvfs.h>

enum {
    SHELL_SIGNAL_BASE = 128,
    OOM_READING_GAP_US = 100000, /* a reading costs as much as a tenth of a trivial run */
};

static const int64_t FULL_BYTES = 1 << 20;
/* A program that ran out of room often deletes what it had written. */
static const int64_t NEARLY_FULL_BYTES = (int64_t)4 << 30;

static int64_t count_oom_kills(void)
{
    static const char FIELD[] = "\noom_kill ";
    char *text = NULL;
    const char *field = g_file_get_contents("/proc/vmstat", &text, NULL, NULL) ? strstr(text, FIELD) : NULL;
    int64_t count = field ? g_ascii_strtoll(field + strlen(FIELD), NULL, 10) : 0;
    g_free(text);
    return count;
}

void fault_watch(struct job *job)
{
    int64_t now_us = g_get_monotonic_time();
    if (now_us - job->oom_kills_read_us < OOM_READING_GAP_US)
        return;
    job->oom_kills = count_oom_kills();
    job->oom_kills_read_us = now_us;
}

static int check_disk(const char *path, int64_t least_bytes, struct error *err)
{
    struct statvfs disk;
    if (statvfs(path, &disk) < 0 || disk.f_blocks == 0 || (disk.f_flag & ST_RDONLY))
        return 0;
    int64_t free_bytes = (int64_t)(disk.f_bavail * disk.f_frsize);
    if (free_bytes < least_bytes || (disk.f_files > 0 && disk.f_favail == 0))
        return error_set(err, ERR_INTERNAL, "the disk that holds %s is full", path);
    return 0;
}

static int check_disks(const struct job *job, int64_t least_bytes, struct error *err)
{
    if (check_disk(job->slot->scratch, least_bytes, err) < 0)
        return -1;
    return job->holds_place ? check_disk(job->checkout, least_bytes, err) : 0;
}

int fault_check_space(const struct job *job, struct error *err)
{
    return check_disks(job, FULL_BYTES, err);
}

static int check_kill(const struct job *job, int signal, struct error *err)
{
    if (signal == SIGKILL || signal == SIGTERM)
        return error_set(err, ERR_INTERNAL, "it was killed from outside, by SIG%s", sigabbrev_np(signal));
    if (count_oom_kills() != job->oom_kills)
        return error_set(err, ERR_INTERNAL, "the host ran out of memory and killed a process");
    return 0;
}

static int check_room(const struct job *job, const char *output, struct error *err)
{
    return check_disks(job, strcasestr(output, "No space left on device") ? NEARLY_FULL_BYTES : FULL_BYTES,
                       err);
}

/* Also one that a shell reports, as its exit code. */
static int any_signal(const struct outcome *outcome)
{
    if (outcome->was_terminated)
        return SIGTERM;
    return outcome->signal ? outcome->signal : outcome->exit_code - SHELL_SIGNAL_BASE;
}

int fault_check_build(const struct job *job, const struct outcome *outcome, const char *output,
                      struct error *err)
{
    return check_kill(job, any_signal(outcome), err) < 0 ? -1 : check_room(job, output, err);
}

int fault_check_run(const struct job *job, const struct outcome *outcome, const char *output,
                    struct error *err)
{
    /* A test may exit with 137 or 143 of its own accord, but a launcher has only that way to tell of a signal. */
    int signal = outcome->was_terminated || job->launcher ? any_signal(outcome) : outcome->signal;
    /* On a person's own machine there is no other host to ask, and being killed may be the very failure. */
    bool counts_kills = job->slot->workshop->options.embedded && !outcome->was_terminated;
    return !counts_kills && check_kill(job, signal, err) < 0 ? -1 : check_room(job, output, err);
}
