/* What Linux tells a worker about its machine. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

/* How many processes the kernel has killed for lack of memory, in our control group or else on the machine. */
int64_t machine_memory_kills(void);
/* The most that the worker and its commands can use together. */
int64_t machine_memory_limit_bytes(void);
/* Whether this program runs under qemu-user. */
bool machine_is_emulated(void);
/* A text that differs after each restart; empty if unknown. */
void machine_boot_id(char *id, size_t size);
/* The lowest number that no other slot on the machine has. It is ours until *claim, if not -1, is closed. */
int machine_claim_slot_number(int *number, int *claim, struct error *err);
