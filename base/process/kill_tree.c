#include "base/process/kill_tree.h"

#include <dirent.h>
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
};

uint32_t kill_tree_new_mark(void)
{
    return (uint32_t)g_random_int_range(LOWEST_MARK, G_MAXINT32);
}

void kill_tree_mark_self(uint32_t mark)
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

GArray *kill_tree_members(uint32_t mark)
{
    GArray *members = g_array_new(FALSE, FALSE, sizeof(pid_t));
    GDir *proc = g_dir_open("/proc", 0, NULL);
    for (const char *name; proc && (name = g_dir_read_name(proc));) {
        pid_t pid = (pid_t)g_ascii_strtoll(name, NULL, 10);
        if (pid > 0 && is_marked(pid, mark) && pid != getpid())
            g_array_append_val(members, pid);
    }
    g_clear_pointer(&proc, g_dir_close);
    return members;
}

/* Whether anything was still alive. */
static bool kill_once(uint32_t mark, bool with_children)
{
    DIR *proc = opendir("/proc");
    if (!proc)
        return false;
    pid_t self = getpid();
    bool found = false;
    for (const struct dirent *entry; (entry = readdir(proc));) {
        pid_t pid = (pid_t)g_ascii_strtoll(entry->d_name, NULL, 10);
        if (pid <= 0 || pid == self)
            continue;
        if (with_children && is_child(pid)) {
            found |= kill(pid, SIGKILL) == 0;
            waitpid(pid, NULL, WNOHANG);
        } else if (is_marked(pid, mark)) {
            found |= has_program(dirfd(proc), entry->d_name);
            kill(pid, SIGKILL);
        }
    }
    closedir(proc);
    return found;
}

void kill_tree(uint32_t mark, bool with_children)
{
    for (int pass = 0; pass < MAX_PASSES && kill_once(mark, with_children); pass++)
        poll(NULL, 0, PASS_PAUSE_MS);
}
