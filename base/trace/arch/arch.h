/* What tracing needs to know of a processor. One file of this folder is compiled for each.
 * Functions that take a thread need it stopped. One that has just been killed makes them do nothing. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

enum { ARCH_CODE_BYTES = 16 }; /* no instruction is longer */

struct arch {
    int elf_machine; /* 0 if this processor is not supported */
    uint32_t audit_arch;
    int trap_code;    /* the si_code of a breakpoint's SIGTRAP */
    int trap_advance; /* how far the program counter is then past it */
    int step_request; /* runs what arch_begin_step() has prepared, up to a SIGTRAP */
};

extern const struct arch arch;

/* A breakpoint instruction. */
struct trap {
    uint8_t size; /* 0 if none can be set */
    uint8_t bytes[4];
};

/* A thread gets past a breakpoint by running a copy of the instruction elsewhere. The breakpoint stays, so no other
 * thread slips through, and none has to be stopped. */
struct step {
    uint64_t from, to;
    uint8_t code[ARCH_CODE_BYTES]; /* what was at from; then what to put at to */
};

enum step_start { STEP_IMPOSSIBLE, STEP_PREPARED, STEP_EMULATED };

/* ARCH_CODE_BYTES after code must be readable, here and in arch_find_store(). thumb_bytes is 0 unless it is Thumb code,
 * and is then one more than how much of that comes before. */
struct trap arch_trap(const uint8_t *code, size_t thumb_bytes);
/* The offset of the first store to memory that follows a load, as in "count++", or 0. The stack does not count. */
size_t arch_find_store(const uint8_t *code, size_t size);

uint64_t arch_pc(pid_t thread);
void arch_set_pc(pid_t thread, uint64_t pc);
enum step_start arch_begin_step(struct step *step, pid_t thread);
/* Makes it look as if the instruction had run in its own place, or, if it has not run, as if it was about to. */
void arch_end_step(const struct step *step, pid_t thread);

/* Whether a thread that is about to get a signal has just left a system call with EINTR. */
bool arch_was_interrupted(pid_t thread);
/* Makes it repeat that call, if that can be done. */
bool arch_repeat_call(pid_t thread);
