#pragma once

#include <stddef.h>

/* Hex digits for that many bytes from the kernel's generator, fit for secrets. Free with g_free(). */
char *random_hex(size_t bytes);
