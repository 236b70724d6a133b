/* One line to standard error for each event, with a priority prefix when journald is reading. */
#pragma once

#include <glib.h>
#include <syslog.h>

/* priority is LOG_ERR, LOG_WARNING or LOG_INFO. */
void log_line(int priority, const char *fmt, ...) G_GNUC_PRINTF(2, 3);
/* Drops lines less urgent than priority. Call before starting threads. */
void log_limit(int priority);
/* Passes each line through filter, which returns a new string. Call before starting threads. */
void log_filter(char *(*filter)(const char *line));
