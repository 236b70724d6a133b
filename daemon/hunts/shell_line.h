/* Puts a test's command as a person would type it. */
#pragma once

#include "base/json.h"

/* The words of test, which has argv and env, with no shell if none is needed. Free with g_strfreev(). */
char **shell_line_simplify(const json_t *test);
/* Whether the command that shell_line_simplify() gives can do without that variable. */
bool shell_line_can_drop(const json_t *test, const char *variable);
