/* Comparing absolute paths as text. */
#pragma once

/* What follows top in a path inside it, such as "" or "/src"; NULL for any other path. */
const char *path_inside(const char *path, const char *top);
/* Where clones and checkouts go unless the user says otherwise. Free with g_free(). */
char *cache_dir_default(void);
