/* For processors on which tracing is refused before any of these is called. */
#include "base/trace/arch/arch.h"

#if !defined __x86_64__ && !defined __aarch64__ && !defined __arm__

const struct arch arch = {0};

struct trap arch_trap(const uint8_t *code, size_t thumb_bytes)
{
    return (struct trap){0};
}

size_t arch_find_store(const uint8_t *code, size_t size)
{
    return 0;
}

uint64_t arch_pc(pid_t thread)
{
    return 0;
}

void arch_set_pc(pid_t thread, uint64_t pc)
{
}

enum step_start arch_begin_step(struct step *step, pid_t thread)
{
    return STEP_IMPOSSIBLE;
}

void arch_end_step(const struct step *step, pid_t thread)
{
}

bool arch_was_interrupted(pid_t thread)
{
    return false;
}

bool arch_repeat_call(pid_t thread)
{
    return false;
}

#endif
