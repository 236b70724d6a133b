/* The lines of the logs in a report, as .NET's Build Analysis reads them: with timestamps and colours left in, and
 * only the first 100,000 of each. Result files are passed over. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "base/error.h"

/* number starts at 0 in each log. line has no line end and no final NUL. */
typedef void log_line_visitor(void *context, int64_t number, const char *line, size_t size);

/* input is one that report_read() has accepted, and so is known to be within the limits on nesting. */
int log_lines_read(FILE *input, log_line_visitor *visit, void *context, struct error *err);
