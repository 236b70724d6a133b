/* What the kernel says about the memory of this worker's control group, or else of its machine. */
#pragma once

#include <stdint.h>

/* How many processes it has killed for lack of memory. */
int64_t memory_kills(void);
/* The most that the worker and its commands can use together. */
int64_t memory_limit_bytes(void);
