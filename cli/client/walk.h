/* The files under a path that the user named. */
#pragma once

#include <fts.h>

/* Visits by name, and follows links. NULL, with errno, on failure; otherwise end it with fts_close(). */
FTS *walk_open(const char *root);
