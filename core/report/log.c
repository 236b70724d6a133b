/* A plain log goes straight to the scanner. */
#include "core/report/format.h"

struct log_reader {
    struct collector *collector;
    struct scanner *scanner;
};

static void *log_reader_open(struct collector *collector)
{
    struct log_reader reader = {collector, scanner_new(collector->rules, &collector->context)};
    return g_memdup2(&reader, sizeof reader);
}

static void log_reader_feed(void *data, const char *text, size_t size)
{
    struct log_reader *reader = data;
    scanner_feed(reader->scanner, text, size);
}

static void log_reader_finish(void *data)
{
    struct log_reader *reader = data;
    collector_take(reader->collector, reader->scanner, NULL);
}

static void log_reader_close(void *data)
{
    scanner_free(((struct log_reader *)data)->scanner);
    g_free(data);
}

const struct format format_log = {
    .open = log_reader_open, .feed = log_reader_feed, .finish = log_reader_finish, .close = log_reader_close};
