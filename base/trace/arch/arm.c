/* The kernel cannot single-step 32-bit Arm, so the copy of an instruction is followed by a second breakpoint. Of those
 * that use the program counter, the ones that often start a line are emulated. */
#include "base/trace/arch/arch.h"

#ifdef __arm__

#include <elf.h>
#include <errno.h>
#include <linux/audit.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>

enum { LR = 14, PC = 15, THUMB_FLAG = 0x20, LONGEST_IT_BLOCK_BYTES = 16 };

struct registers {
    uint32_t r[16], flags, first_argument;
};

const struct arch arch = {EM_ARM, AUDIT_ARCH_ARM, TRAP_BRKPT, 0, PTRACE_CONT};

static const struct trap arm_trap = {4, {0xf0, 0x01, 0xf0, 0xe7}}, thumb_trap = {2, {0x01, 0xde}};

static struct registers registers_of(pid_t thread)
{
    struct registers registers = {0};
    ptrace(PTRACE_GETREGS, thread, NULL, &registers);
    return registers;
}

static uint32_t peek(pid_t thread, uint32_t address)
{
    return (uint32_t)ptrace(PTRACE_PEEKTEXT, thread, address, NULL);
}

static uint32_t half_at(const uint8_t *code)
{
    return code[0] | (uint32_t)code[1] << 8;
}

static uint32_t extend(uint32_t value, unsigned bits)
{
    return (uint32_t)((int32_t)(value << (32 - bits)) >> (32 - bits));
}

static bool is_it(uint32_t half)
{
    return half >> 8 == 0xbf && (half & 0xf);
}

struct trap arch_trap(const uint8_t *code, size_t thumb_bytes)
{
    /* An IT block may skip a breakpoint, and go on with the second half of the instruction under it. */
    for (size_t back = 2; back < thumb_bytes && back < LONGEST_IT_BLOCK_BYTES; back += 2) {
        uint32_t half = half_at(code - back);
        if (is_it(half) && back < 4 * (4 - (size_t)__builtin_ctz(half)))
            return (struct trap){0};
    }
    struct trap trap = thumb_bytes ? thumb_trap : arm_trap;
    return memcmp(code, trap.bytes, trap.size) == 0 ? (struct trap){0} : trap;
}

size_t arch_find_store(const uint8_t *code, size_t size)
{
    return 0;
}

uint64_t arch_pc(pid_t thread)
{
    return registers_of(thread).r[PC];
}

void arch_set_pc(pid_t thread, uint64_t pc)
{
    ptrace(PTRACE_POKEUSER, thread, offsetof(struct registers, r[PC]), (uint32_t)pc);
}

/* The lowest bit of the target chooses Thumb. */
static enum step_start branch(struct registers *registers, uint32_t target)
{
    registers->r[PC] = target & ~1U;
    registers->flags = (registers->flags & ~(uint32_t)THUMB_FLAG) | (target & 1 ? THUMB_FLAG : 0);
    return STEP_EMULATED;
}

static enum step_start set(struct registers *registers, uint32_t number, uint32_t value, uint32_t size)
{
    registers->r[number] = value;
    registers->r[PC] += size;
    return number == PC ? STEP_IMPOSSIBLE : STEP_EMULATED;
}

static enum step_start begin_narrow(struct registers *registers, pid_t thread, uint32_t half)
{
    uint32_t pc = registers->r[PC] + 4, source = half >> 3 & 15, target = (half & 7) | (half >> 4 & 8);
    if (half >> 11 == 0x09) /* LDR of a literal */
        return set(registers, half >> 8 & 7, peek(thread, (pc & ~3U) + (half & 0xff) * 4), 2);
    if (half >> 8 == 0x44 && source == PC) /* ADD */
        return set(registers, target, registers->r[target] + pc, 2);
    if (half >> 8 == 0x47 && source != PC) { /* BX and BLX */
        uint32_t address = registers->r[source];
        registers->r[LR] = half & 0x80 ? pc - 1 : registers->r[LR];
        return branch(registers, address);
    }
    if (half >> 11 == 0x1c) /* B */
        return branch(registers, pc + extend(half, 11) * 2 + 1);
    bool names_pc = half >> 10 == 0x11 && (source == PC || target == PC);
    /* ADR, conditional branches and SVC, CBZ, and POP of the program counter. */
    bool uses_pc = half >> 11 == 0x14 || half >> 12 == 0xd || (half & 0xf500) == 0xb100 || half >> 8 == 0xbd;
    return names_pc || uses_pc || is_it(half) ? STEP_IMPOSSIBLE : STEP_PREPARED;
}

static enum step_start begin_wide(struct registers *registers, pid_t thread, uint32_t first, uint32_t second)
{
    uint32_t pc = registers->r[PC] + 4;
    if (first == 0xf8df) /* LDR of a literal */
        return set(registers, second >> 12, peek(thread, (pc & ~3U) + (second & 0xfff)), 4);
    if (first >> 11 == 0x1e && second >> 14 == 3) { /* BL and BLX */
        uint32_t flip = first & 0x400 ? 0 : 3, high = ((second >> 12 & 2) | (second >> 11 & 1)) ^ flip;
        uint32_t distance =
            (first & 0x400) << 14 | high << 22 | (first & 0x3ff) << 12 | (second & 0x7ff) << 1;
        registers->r[LR] = pc + 1;
        return branch(registers, extend(distance, 25) + (second & 0x1000 ? pc + 1 : pc & ~3U));
    }
    bool is_branch = first >> 11 == 0x1e && second >> 15 && first != 0xf3bf; /* that one is a barrier */
    bool is_single = first >> 9 == 0x7c, is_multiple = first >> 9 == 0x74, is_float = first >> 9 == 0x76;
    bool reads_pc =
        ((is_single || is_multiple || is_float) && (first & 15) == PC) || (first & 0xfb5f) == 0xf20f;
    bool loads_pc = (is_single && second >> 12 == PC) || (is_multiple && !(first & 0x40) && second >> 15);
    bool is_exclusive = (first & 0xff60) == 0xe840;
    return is_branch || reads_pc || loads_pc || is_exclusive ? STEP_IMPOSSIBLE : STEP_PREPARED;
}

static enum step_start begin_arm(struct registers *registers, pid_t thread, uint32_t word)
{
    uint32_t pc = registers->r[PC] + 8, class = word >> 25 & 7;
    if (word >> 16 == 0xe59f) /* LDR of a literal */
        return set(registers, word >> 12 & 15, peek(thread, pc + (word & 0xfff)), 4);
    if (word == 0xe12fff1e) /* BX LR */
        return branch(registers, registers->r[LR]);
    if (word >> 25 == 0x75) { /* B and BL */
        registers->r[LR] = word >> 24 & 1 ? pc - 4 : registers->r[LR];
        return branch(registers, pc + extend(word, 24) * 4);
    }
    bool names_pc = (word >> 16 & 15) == PC || (word >> 12 & 15) == PC || (word & 15) == PC;
    /* Loads of several registers, branches, and SVC. */
    bool uses_pc = (class == 4 && (word & 0x8000)) || class == 5 || (word >> 24 & 15) == 15;
    return names_pc || uses_pc ? STEP_IMPOSSIBLE : STEP_PREPARED;
}

enum step_start arch_begin_step(struct step *step, pid_t thread)
{
    struct registers registers = registers_of(thread);
    uint32_t first = half_at(step->code), second = half_at(step->code + 2);
    bool is_thumb = registers.flags & THUMB_FLAG, is_narrow = is_thumb && first < 0xe800;
    enum step_start start = is_narrow  ? begin_narrow(&registers, thread, first)
                            : is_thumb ? begin_wide(&registers, thread, first, second)
                                       : begin_arm(&registers, thread, first | second << 16);
    if (start == STEP_EMULATED)
        ptrace(PTRACE_SETREGS, thread, NULL, &registers);
    const struct trap *trap = is_thumb ? &thumb_trap : &arm_trap;
    memcpy(step->code + (is_narrow ? 2 : 4), trap->bytes, trap->size);
    return start;
}

void arch_end_step(const struct step *step, pid_t thread)
{
    arch_set_pc(thread, arch_pc(thread) - step->to + step->from);
}

/* The size of the SVC just before the program counter, or 0. */
static uint32_t call_bytes(const struct registers *registers, pid_t thread)
{
    uint32_t before = peek(thread, registers->r[PC] - 4);
    if (registers->flags & THUMB_FLAG)
        return before >> 16 == 0xdf00 ? 2 : 0;
    return before == 0xef000000 ? 4 : 0;
}

bool arch_was_interrupted(pid_t thread)
{
    struct registers registers = registers_of(thread);
    return (int32_t)registers.r[0] == -EINTR && call_bytes(&registers, thread);
}

bool arch_repeat_call(pid_t thread)
{
    /* An interrupt that came just after the call has replaced the kernel's copy of its first argument. */
    struct registers registers = registers_of(thread);
    if (registers.first_argument == UINT32_MAX)
        return false;
    registers.r[0] = registers.first_argument;
    registers.r[PC] -= call_bytes(&registers, thread);
    ptrace(PTRACE_SETREGS, thread, NULL, &registers);
    return true;
}

#endif
