/* Finds the source of a line in the checkout, which must be a path with no links. Free the results with g_free(). */
#pragma once

#include <stdint.h>

/* The path, from the top of the checkout, of a file that a line table names; or NULL. */
char *source_find(const char *built_as, const char *checkout);
/* Without the space around it; or NULL. */
char *source_line(const char *checkout, const char *path, uint32_t line);
