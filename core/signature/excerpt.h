#pragma once

#include "core/signature/block.h"

/* The block for people to read, after heading (the line that names the test, or NULL). If it is too long, the
 * lines that the signature was read from are the last to go. Free with g_free(). */
char *excerpt_write(const struct block *block, const char *heading);
