/* Puts the parts of a failure from a result file back together as a console shows them, so that both give one
 * signature. */
#pragma once

#include "core/report/collector.h"

/* Appends part as whole lines, unless it is blank. */
void console_add(GString *text, const char *part);
/* body is the stack, with or without the type and message before it. */
void console_add_exception(GString *text, const char *type, const char *message, const char *body);
/* As `dotnet test` prints a failed test. */
GString *console_of_dotnet(const char *test, const char *message, const char *stack, const char *output);
/* Scans text as a failure of test, and frees it. */
void console_scan(struct collector *collector, const char *test, GString *text);
