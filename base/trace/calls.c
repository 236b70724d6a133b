#include "base/trace/calls.h"

#include <glib.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/trace/code/origin.h"

enum { PATH_BYTES = 512, SMALLEST_PAGE_BYTES = 4096 };

static const struct call_kind kinds[] = {
    {SYS_clone, "clone", HOLD_AFTER},
    {SYS_clone3, "clone", HOLD_AFTER},
    {SYS_set_robust_list, "thread_start", HOLD_AFTER}, /* the first call of each of glibc's threads */
    {SYS_execve, "exec", HOLD_BEFORE, FIRST_PATH},
    {SYS_exit, "thread_exit", HOLD_BEFORE},
    {SYS_exit_group, "exit", HOLD_BEFORE},
    {SYS_wait4, "wait", HOLD_AFTER},
    {SYS_waitid, "wait", HOLD_AFTER},
    {SYS_kill, "kill", HOLD_BEFORE},
    {SYS_sched_yield, "yield", HOLD_AFTER},
    {SYS_nanosleep, "sleep", HOLD_AFTER},
    {SYS_clock_nanosleep, "sleep", HOLD_AFTER},
    {SYS_ppoll, "poll", HOLD_AFTER},
    {SYS_pselect6, "poll", HOLD_AFTER},
    {SYS_epoll_pwait, "poll", HOLD_AFTER},
    {SYS_read, "read", HOLD_AFTER, DESCRIPTOR},
    {SYS_readv, "read", HOLD_AFTER, DESCRIPTOR},
    {SYS_pread64, "read", HOLD_AFTER, DESCRIPTOR},
    {SYS_recvfrom, "read", HOLD_AFTER, DESCRIPTOR},
    {SYS_recvmsg, "read", HOLD_AFTER, DESCRIPTOR},
    {SYS_write, "write", HOLD_BEFORE, DESCRIPTOR},
    {SYS_writev, "write", HOLD_BEFORE, DESCRIPTOR},
    {SYS_pwrite64, "write", HOLD_BEFORE, DESCRIPTOR},
    {SYS_sendto, "write", HOLD_BEFORE, DESCRIPTOR},
    {SYS_sendmsg, "write", HOLD_BEFORE, DESCRIPTOR},
    {SYS_close, "close", HOLD_BEFORE, DESCRIPTOR},
    {SYS_flock, "flock", HOLD_BEFORE, DESCRIPTOR},
    {SYS_getdents64, "list", HOLD_AFTER, DESCRIPTOR},
    {SYS_bind, "bind", HOLD_BEFORE},
    {SYS_listen, "listen", HOLD_BEFORE},
    {SYS_connect, "connect", HOLD_BEFORE},
    {SYS_shutdown, "shutdown", HOLD_BEFORE},
    {SYS_accept, "accept", HOLD_AFTER},
    {SYS_accept4, "accept", HOLD_AFTER},
    {SYS_openat, "open", HOLD_BEFORE, SECOND_PATH},
    {SYS_mkdirat, "mkdir", HOLD_BEFORE, SECOND_PATH},
    {SYS_unlinkat, "unlink", HOLD_BEFORE, SECOND_PATH},
    {SYS_renameat2, "rename", HOLD_BEFORE, SECOND_PATH},
    {SYS_statx, "stat", HOLD_AFTER, SECOND_PATH},
    {SYS_faccessat, "stat", HOLD_AFTER, SECOND_PATH},
#ifdef SYS_renameat
    {SYS_renameat, "rename", HOLD_BEFORE, SECOND_PATH},
#endif
#ifdef SYS_newfstatat
    {SYS_newfstatat, "stat", HOLD_AFTER, SECOND_PATH},
#endif
#ifdef SYS_open /* newer processors have none of these */
    {SYS_vfork, "clone", HOLD_AFTER},
    {SYS_poll, "poll", HOLD_AFTER},
    {SYS_epoll_wait, "poll", HOLD_AFTER},
    {SYS_open, "open", HOLD_BEFORE, FIRST_PATH},
    {SYS_mkdir, "mkdir", HOLD_BEFORE, FIRST_PATH},
    {SYS_unlink, "unlink", HOLD_BEFORE, FIRST_PATH},
    {SYS_rmdir, "unlink", HOLD_BEFORE, FIRST_PATH},
    {SYS_rename, "rename", HOLD_BEFORE, FIRST_PATH},
    {SYS_stat, "stat", HOLD_AFTER, FIRST_PATH},
    {SYS_lstat, "stat", HOLD_AFTER, FIRST_PATH},
    {SYS_access, "stat", HOLD_AFTER, FIRST_PATH},
#endif
#ifdef SYS_select
    {SYS_select, "poll", HOLD_AFTER},
#endif
#ifdef SYS_futex_time64 /* 32-bit processors */
    {SYS_clock_nanosleep_time64, "sleep", HOLD_AFTER},
    {SYS_ppoll_time64, "poll", HOLD_AFTER},
    {SYS_pselect6_time64, "poll", HOLD_AFTER},
#endif
};

static bool is_futex(long number)
{
#ifdef SYS_futex_time64
    if (number == SYS_futex_time64)
        return true;
#endif
    return number == SYS_futex;
}

const struct call_kind *call_kind_of(uint64_t number, const uint64_t *arguments)
{
    static const struct call_kind wait = {SYS_futex, "lock_wait", HOLD_AFTER},
                                  wake = {SYS_futex, "lock_wake", HOLD_AFTER},
                                  naming = {SYS_prctl, "thread_name", HOLD_AFTER};
    int operation = (int)arguments[1] & FUTEX_CMD_MASK;
    if (is_futex((long)number))
        return operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET || operation == FUTEX_LOCK_PI
                   ? &wait
                   : &wake;
    if (number == SYS_prctl)
        return arguments[0] == PR_SET_NAME ? &naming : NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (kinds[i].number == (long)number)
            return &kinds[i];
    return NULL;
}

static void read_path(char path[PATH_BYTES], pid_t thread, uint64_t address)
{
    /* A read stops only between its parts, and the next page may not be mapped. */
    size_t first = MIN(PATH_BYTES - 1, SMALLEST_PAGE_BYTES - address % SMALLEST_PAGE_BYTES);
    char *start = (char *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
    struct iovec parts[] = {{start, first}, {start + first, PATH_BYTES - 1 - first}};
    ssize_t size = process_vm_readv(thread, &(struct iovec){path, PATH_BYTES - 1}, 1, parts, 2, 0);
    path[MAX(size, 0)] = '\0';
}

static void read_descriptor(char path[PATH_BYTES], pid_t thread, int descriptor)
{
    char link[48];
    g_snprintf(link, sizeof link, "/proc/%d/fd/%d", thread, descriptor);
    ssize_t size = readlink(link, path, PATH_BYTES - 1);
    path[MAX(size, 0)] = '\0';
    if (g_str_has_prefix(path, "anon_inode:"))
        g_strlcpy(path, "event", PATH_BYTES);
    else if (*path != '/') /* such as socket:[1234] */
        path[strcspn(path, ":")] = '\0';
}

bool call_find_object(char object[CALL_WORD_BYTES], const struct call_kind *kind, pid_t thread,
                      const uint64_t *arguments)
{
    char path[PATH_BYTES] = "";
    if (kind->object == DESCRIPTOR)
        read_descriptor(path, thread, (int)arguments[0]);
    else if (kind->object != NO_OBJECT)
        read_path(path, thread, arguments[kind->object == SECOND_PATH]);
    const char *slash = strrchr(path, '/');
    call_place_set_word(object, slash ? slash + 1 : path);
    return kind->object == NO_OBJECT || (*path && !(strpbrk(path, "/.") && origin_is_program_file(path)));
}
