/* A reader for one kind of text. It reports trouble through its collector. */
#pragma once

#include "core/report/collector.h"

struct format {
    /* head is the start of the text, without a byte-order mark. NULL for the format that takes anything. */
    bool (*recognises)(const char *head);
    void *(*open)(struct collector *collector);
    /* Exactly one of these two. A line comes with a plain "\n" at its end, and no NUL before that. */
    void (*feed)(void *reader, const char *text, size_t size);
    void (*feed_line)(void *reader, const char *line, size_t size);
    void (*finish)(void *reader);
    void (*close)(void *reader);
    bool allows_long_lines;
};

extern const struct format format_xml, format_go_test, format_tap, format_log;
