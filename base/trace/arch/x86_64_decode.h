/* Finds the size and the kind of an x86-64 instruction. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct instruction {
    unsigned size;
    unsigned relative_at;   /* where it has a 32-bit distance from itself to its operand, or 0 */
    bool is_load, is_store; /* of memory other than the stack */
    bool is_branch, is_call;
    bool is_indirect; /* a branch whose target does not depend on its own address */
};

/* Reads up to 16 bytes. False for what is invalid or rare, and for what cannot run elsewhere in a single step, such as
 * a system call or a string instruction. */
bool x86_64_decode(struct instruction *out, const uint8_t *code);
