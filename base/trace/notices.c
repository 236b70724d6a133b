#include "base/trace/notices.h"

#include <errno.h>
#include <glib.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/trace/arch/arch.h"

/* Each jumps over so many instructions. An argument's low half comes first on every supported processor. */
#define LOAD(member) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, member))
#define IF_EQUAL(value, then, otherwise) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, then, otherwise)

int notices_install(void)
{
    struct sock_filter filter[] = {
        LOAD(arch),
        IF_EQUAL(arch.audit_arch, 0, 12),
        LOAD(nr),
        IF_EQUAL(SYS_rt_sigaction, 0, 4),
        LOAD(args[0]),
        IF_EQUAL(SIGTRAP, 0, 8),
        LOAD(args[1]),
        IF_EQUAL(0, 6, 5),
        IF_EQUAL(SYS_ptrace, 0, 5),
        LOAD(args[0]),
        IF_EQUAL(PTRACE_TRACEME, 2, 0),
        IF_EQUAL(PTRACE_ATTACH, 1, 0),
        IF_EQUAL(PTRACE_SEIZE, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {G_N_ELEMENTS(filter), filter};
    /* Linux 5.5 brought answers that let a call go ahead, and 5.7 these two flags, which tell it from older ones. */
    long flags = SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW |
                 SECCOMP_FILTER_FLAG_TSYNC | SECCOMP_FILTER_FLAG_TSYNC_ESRCH;
    long notices = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program);
    if (notices < 0 && errno == EACCES && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0)
        notices = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program);
    return (int)notices;
}

static bool shares_our_ids(pid_t thread)
{
    char path[32];
    g_snprintf(path, sizeof path, "/proc/%d/ns/pid", thread);
    struct stat its, ours;
    return stat(path, &its) < 0 || stat("/proc/self/ns/pid", &ours) < 0 || its.st_ino == ours.st_ino;
}

/* The handler is the first member of the kernel's struct sigaction. */
static bool is_default_action(pid_t thread, uint64_t address)
{
    void *handler = NULL;
    struct iovec remote = {(void *)(uintptr_t)address,
                           sizeof handler}; /* NOLINT(performance-no-int-to-ptr) */
    process_vm_readv(thread, &(struct iovec){&handler, sizeof handler}, 1, &remote, 1, 0);
    return !handler;
}

bool notices_receive(struct notice *out, int notices)
{
    struct seccomp_notif call = {0};
    if (ioctl(notices, SECCOMP_IOCTL_NOTIF_RECV, &call) < 0)
        return false;
    *out = (struct notice){call.id, (pid_t)call.pid, NOTICE_ATTACH};
    if (call.data.nr == SYS_rt_sigaction) {
        out->kind = NOTICE_TRAP_ACTION;
        out->is_default_now = is_default_action(out->caller, call.data.args[1]);
    } else if ((int)call.data.args[0] == PTRACE_TRACEME) {
        out->target = out->caller;
    } else if (shares_our_ids(out->caller)) {
        out->target = (pid_t)call.data.args[1];
    }
    return true;
}

void notices_answer(int notices, uint64_t id)
{
    ioctl(notices, SECCOMP_IOCTL_NOTIF_SEND,
          &(struct seccomp_notif_resp){id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE});
}
