#include "base/trace/arch/arch.h"

#ifdef __x86_64__

#include <elf.h>
#include <errno.h>
#include <linux/audit.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/user.h>

#include "base/trace/arch/x86_64_decode.h"

enum { INT3 = 0xcc, RESTART_UNLESS_HANDLED = 514 /* the kernel's ERESTARTNOHAND */ };

const struct arch arch = {EM_X86_64, AUDIT_ARCH_X86_64, SI_KERNEL, 1, PTRACE_SINGLESTEP};

static struct user_regs_struct registers_of(pid_t thread)
{
    struct user_regs_struct registers = {0};
    ptrace(PTRACE_GETREGS, thread, NULL, &registers);
    return registers;
}

struct trap arch_trap(const uint8_t *code, size_t thumb_bytes)
{
    return (struct trap){*code != INT3, {INT3}};
}

size_t arch_find_store(const uint8_t *code, size_t size)
{
    bool has_loaded = false;
    struct instruction next;
    for (size_t at = 0; at < size && x86_64_decode(&next, code + at) && !next.is_branch; at += next.size) {
        if (next.is_store && has_loaded)
            return at;
        has_loaded |= next.is_load;
    }
    return 0;
}

uint64_t arch_pc(pid_t thread)
{
    return registers_of(thread).rip;
}

void arch_set_pc(pid_t thread, uint64_t pc)
{
    ptrace(PTRACE_POKEUSER, thread, offsetof(struct user_regs_struct, rip), pc);
}

enum step_start arch_begin_step(struct step *step, pid_t thread)
{
    struct instruction instruction;
    if (!x86_64_decode(&instruction, step->code))
        return STEP_IMPOSSIBLE;
    if (instruction.relative_at) {
        int32_t distance;
        memcpy(&distance, step->code + instruction.relative_at, sizeof distance);
        if (__builtin_add_overflow(distance, (int64_t)(step->from - step->to), &distance))
            return STEP_IMPOSSIBLE;
        memcpy(step->code + instruction.relative_at, &distance, sizeof distance);
    }
    return STEP_PREPARED;
}

void arch_end_step(const struct step *step, pid_t thread)
{
    struct instruction instruction;
    x86_64_decode(&instruction, step->code);
    struct user_regs_struct registers = registers_of(thread);
    bool has_run = registers.rip != step->to;
    if (has_run && instruction.is_call)
        ptrace(PTRACE_POKEDATA, thread, registers.rsp, step->from + instruction.size);
    if (!has_run || !instruction.is_indirect)
        arch_set_pc(thread, registers.rip - step->to + step->from);
}

bool arch_was_interrupted(pid_t thread)
{
    struct user_regs_struct registers = registers_of(thread);
    return (int64_t)registers.orig_rax >= 0 && (int64_t)registers.rax == -EINTR;
}

bool arch_repeat_call(pid_t thread)
{
    ptrace(PTRACE_POKEUSER, thread, offsetof(struct user_regs_struct, rax), -(long)RESTART_UNLESS_HANDLED);
    return true;
}

#endif
