/* A TOML parser that keeps one string. It follows the whole syntax, but does not check numbers, dates or duplicates. */
#pragma once

/* The string at a dotted path of bare keys, such as "build.target-dir". NULL if there is none before the end, or
 * before a syntax error. Free with g_free(). */
char *toml_find_string(const char *text, const char *path);
