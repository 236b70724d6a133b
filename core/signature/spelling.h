/* A test's name as its harness's result file spells it, given the console's spelling or that one. */
#pragma once

/* Free with g_free(). */
char *spelling_plain(const char *name);
