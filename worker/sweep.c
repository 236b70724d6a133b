#include "worker/sweep.h"

#include <dirent.h>
#include <fcntl.h>
#include <glib.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    LOWEST_MARK = 1 << 30,
    MAX_PASSES = 2000, /* a process stuck in the kernel cannot die, and must not hold the slot for ever */
    PASS_PAUSE_MS = 1,
    LISTING_BYTES = 8192,
};

uint32_t sweep_new_mark(void)
{
    return (uint32_t)g_random_int_range(LOWEST_MARK, G_MAXINT32);
}

void sweep_mark_self(uint32_t mark)
{
    struct rlimit limit;
    getrlimit(RLIMIT_LOCKS, &limit);
    limit.rlim_cur = mark;
    setrlimit(RLIMIT_LOCKS, &limit);
}

static bool is_marked(pid_t pid, uint32_t mark)
{
    struct rlimit limit;
    return prlimit(pid, RLIMIT_LOCKS, NULL, &limit) == 0 && limit.rlim_cur == mark;
}

static bool is_child(pid_t pid)
{
    siginfo_t info;
    return waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

/* Zombies that nobody reaps stay listed, but have no program. */
static bool has_program(int proc, const char *name)
{
    char path[NAME_MAX + sizeof "/exe"], target[1];
    stpcpy(stpcpy(path, name), "/exe");
    return readlinkat(proc, path, target, sizeof target) >= 0;
}

static pid_t parse_pid(const char *name)
{
    pid_t pid = 0;
    for (; g_ascii_isdigit(*name); name++)
        pid = pid * 10 + (*name - '0');
    return pid;
}

/* Whether anything was still alive. */
static bool kill_once(uint32_t mark, bool with_children)
{
    int proc = open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (proc < 0)
        return false;
    _Alignas(struct dirent64) char listing[LISTING_BYTES];
    pid_t self = getpid();
    bool found = false;
    for (ssize_t size; (size = getdents64(proc, listing, sizeof listing)) > 0;)
        for (ssize_t at = 0; at < size;) {
            const struct dirent64 *entry = (const struct dirent64 *)(listing + at);
            at += entry->d_reclen;
            pid_t pid = parse_pid(entry->d_name);
            if (!pid || pid == self)
                continue;
            if (with_children && is_child(pid)) {
                found |= kill(pid, SIGKILL) == 0;
                waitpid(pid, NULL, WNOHANG);
            } else if (is_marked(pid, mark)) {
                found |= has_program(proc, entry->d_name);
                kill(pid, SIGKILL);
            }
        }
    close(proc);
    return found;
}

void sweep_kill(uint32_t mark, bool with_children)
{
    for (int pass = 0; pass < MAX_PASSES && kill_once(mark, with_children); pass++)
        poll(NULL, 0, PASS_PAUSE_MS);
}
