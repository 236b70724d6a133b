#include "cli/output/print.h"

#include <sys/ioctl.h>
#include <unistd.h>

enum { LABEL_WIDTH = 11, DEFAULT_WIDTH = 80 };

enum { JSON_STYLE = JSON_REAL_PRECISION(15) };

char *printed_json(const json_t *value)
{
    return json_dumps(value, JSON_STYLE);
}

void print_json(const json_t *value)
{
    json_dumpf(value, stdout, JSON_STYLE);
    putchar('\n');
}

int terminal_width(FILE *stream)
{
    struct winsize size;
    if (!isatty(fileno(stream)) || g_strcmp0(g_getenv("TERM"), "dumb") == 0)
        return 0;
    return ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : DEFAULT_WIDTH;
}

static void write_harmless(FILE *stream, const char *text)
{
    char *valid = g_utf8_make_valid(text, -1);
    for (const char *c = valid; *c; c = g_utf8_next_char(c))
        if (g_unichar_iscntrl(g_utf8_get_char(c)) && *c != '\n' && *c != '\t')
            fputs(*c == '\r' ? "" : "?", stream);
        else
            fwrite(c, 1, g_utf8_next_char(c) - c, stream);
    g_free(valid);
}

void print_to(FILE *stream, enum ink ink, const char *fmt, ...)
{
    static const char *const codes[] = {
        [INK_BOLD] = "1", [INK_DIM] = "2", [INK_RED] = "31", [INK_GREEN] = "32", [INK_YELLOW] = "33"};
    va_list args;
    va_start(args, fmt);
    char *text = g_strdup_vprintf(fmt, args);
    va_end(args);
    const char *no_colour = g_getenv("NO_COLOR");
    bool inked = ink != INK_PLAIN && !(no_colour && *no_colour) && terminal_width(stream);
    if (inked)
        fprintf(stream, "\033[%sm", codes[ink]);
    write_harmless(stream, text);
    if (inked)
        fputs("\033[0m", stream);
    g_free(text);
}

void print_field(const char *label, const char *fmt, ...)
{
    va_list args;
    va_start(args, fmt);
    char *text = g_strdup_vprintf(fmt, args);
    va_end(args);
    char **lines = g_strsplit(g_strchomp(text), "\n", -1);
    for (char **line = lines; *line; line++) {
        print_to(stdout, INK_DIM, "%-*s", LABEL_WIDTH, line == lines ? label : "");
        print("%s\n", *line);
    }
    g_strfreev(lines);
    g_free(text);
}
