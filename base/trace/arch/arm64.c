#include "base/trace/arch/arch.h"

#ifdef __aarch64__

#include <elf.h>
#include <errno.h>
#include <linux/audit.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

#define SVC 0xd4000001

enum { FRAME_POINTER = 29, LINK = 30, STACK_POINTER = 31, INSTRUCTION_BYTES = 4, ADRP_PAGE_BYTES = 4096 };

const struct arch arch = {EM_AARCH64, AUDIT_ARCH_AARCH64, TRAP_BRKPT, 0, PTRACE_SINGLESTEP};

static struct user_regs_struct registers_of(pid_t thread)
{
    struct user_regs_struct registers = {0};
    ptrace(PTRACE_GETREGSET, thread, (long)NT_PRSTATUS, &(struct iovec){&registers, sizeof registers});
    return registers;
}

static void set_registers(pid_t thread, struct user_regs_struct *registers)
{
    ptrace(PTRACE_SETREGSET, thread, (long)NT_PRSTATUS, &(struct iovec){registers, sizeof *registers});
}

static uint32_t word_at(const uint8_t *code)
{
    uint32_t word;
    memcpy(&word, code, sizeof word);
    return word;
}

static bool raises_exception(uint32_t word)
{
    return word >> 24 == 0xd4;
}

struct trap arch_trap(const uint8_t *code, size_t thumb_bytes)
{
    /* A trap would make an exclusive store fail each time that it is tried. */
    bool is_exclusive = (word_at(code) & 0x3f800000) == 0x08000000;
    return (struct trap){is_exclusive || raises_exception(word_at(code)) ? 0 : INSTRUCTION_BYTES,
                         {0x00, 0x00, 0x20, 0xd4}}; /* BRK */
}

size_t arch_find_store(const uint8_t *code, size_t size)
{
    bool has_loaded = false;
    for (size_t at = 0; at + INSTRUCTION_BYTES <= size; at += INSTRUCTION_BYTES) {
        uint32_t word = word_at(code + at), base = word >> 5 & 31;
        if ((word & 0x1c000000) == 0x14000000) /* a branch, after which there may be data */
            break;
        if ((word & 0x3a000000) != 0x38000000 || base == STACK_POINTER || base == FRAME_POINTER)
            continue;
        bool is_store = (word >> 22 & 3) == 0;
        if (is_store && has_loaded)
            return at;
        has_loaded |= !is_store;
    }
    return 0;
}

uint64_t arch_pc(pid_t thread)
{
    return registers_of(thread).pc;
}

void arch_set_pc(pid_t thread, uint64_t pc)
{
    struct user_regs_struct registers = registers_of(thread);
    registers.pc = pc;
    set_registers(thread, &registers);
}

/* ADR and ADRP. */
static void emulate_address(uint32_t word, pid_t thread)
{
    struct user_regs_struct registers = registers_of(thread);
    int64_t distance = (int32_t)(word << 8) >> 13;
    distance = distance * 4 + (word >> 29 & 3);
    uint64_t unit = word >> 31 ? ADRP_PAGE_BYTES : 1;
    if ((word & 31) != STACK_POINTER)
        registers.regs[word & 31] = (registers.pc / unit + (uint64_t)distance) * unit;
    registers.pc += INSTRUCTION_BYTES;
    set_registers(thread, &registers);
}

enum step_start arch_begin_step(struct step *step, pid_t thread)
{
    uint32_t word = word_at(step->code);
    if ((word & 0x1f000000) == 0x10000000) {
        emulate_address(word, thread);
        return STEP_EMULATED;
    }
    bool loads_literal = (word & 0x3b000000) == 0x18000000;
    return loads_literal ? STEP_IMPOSSIBLE : STEP_PREPARED;
}

void arch_end_step(const struct step *step, pid_t thread)
{
    uint32_t word = word_at(step->code);
    struct user_regs_struct registers = registers_of(thread);
    bool has_run = registers.pc != step->to, is_indirect = (word & 0xfe000000) == 0xd6000000;
    if (has_run && registers.regs[LINK] == step->to + INSTRUCTION_BYTES)
        registers.regs[LINK] = step->from + INSTRUCTION_BYTES;
    if (!has_run || !is_indirect)
        registers.pc += step->from - step->to;
    set_registers(thread, &registers);
}

bool arch_was_interrupted(pid_t thread)
{
    struct user_regs_struct registers = registers_of(thread);
    return (int64_t)registers.regs[0] == -EINTR &&
           (uint32_t)ptrace(PTRACE_PEEKTEXT, thread, registers.pc - INSTRUCTION_BYTES, NULL) == SVC;
}

/* The result has replaced the first argument, and the kernel does not show its own copy. */
bool arch_repeat_call(pid_t thread)
{
    return false;
}

#endif
