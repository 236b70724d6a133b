#include "base/log.h"

#include <stdio.h>

static int least_urgent = LOG_INFO;
static char *(*line_filter)(const char *line) = g_strdup;

void log_limit(int priority)
{
    least_urgent = priority;
}

void log_filter(char *(*filter)(const char *line))
{
    line_filter = filter;
}

void log_line(int priority, const char *fmt, ...)
{
    if (priority > least_urgent)
        return;
    va_list args;
    va_start(args, fmt);
    char *raw = g_strdup_vprintf(fmt, args), *text = line_filter(raw);
    va_end(args);
    g_free(raw);
    /* Messages quote reports, which must not forge lines or drive a terminal. */
    for (char *c = text; *c; c++)
        if (g_ascii_iscntrl(*c))
            *c = ' ';
    if (g_log_writer_is_journald(fileno(stderr)))
        fprintf(stderr, "<%d>%s\n", priority, text);
    else
        fprintf(stderr, "%s: %s%s\n", g_get_prgname(), priority == LOG_WARNING ? "warning: " : "", text);
    g_free(text);
}
