#include "cli/table.h"

#include <time.h>

#include "base/duration.h"
#include "cli/output.h"

enum { GAP = 2, LEAST_LAST_WIDTH = 20 };

static char *cell_text(const json_t *value, enum cell_kind kind)
{
    if (!value || json_is_null(value))
        return g_strdup("-");
    if (kind == CELL_AGE) {
        char *age = duration_format((double)MAX(1, time(NULL) - json_integer_value(value)));
        char *text = g_strconcat(age, " ago", NULL);
        g_free(age);
        return text;
    }
    return json_is_string(value) ? g_strdelimit(g_strdup(json_string_value(value)), "\n\t", ' ')
                                 : json_canonical(value);
}

/* row is NULL for the titles. */
static void print_row(const json_t *row, const struct column *columns, const glong *widths)
{
    glong room = terminal_width(stdout);
    for (size_t i = 0; columns[i].key; i++) {
        char *text = row ? cell_text(json_object_get(row, columns[i].key), columns[i].kind)
                         : g_strdup(columns[i].title);
        glong length = g_utf8_strlen(text, -1);
        bool last = !columns[i + 1].key, right = columns[i].kind != CELL_TEXT;
        bool cut = last && terminal_width(stdout) && length > MAX(room, LEAST_LAST_WIDTH);
        if (cut)
            *g_utf8_offset_to_pointer(text, MAX(room, LEAST_LAST_WIDTH) - 1) = '\0';
        int padding = (int)(widths[i] - length);
        print_to(stdout, row ? INK_PLAIN : INK_DIM, "%*s%s%s%*s", right ? padding : 0, "", text,
                 cut ? "…" : "", last ? 0 : GAP + (right ? 0 : padding), "");
        room -= widths[i] + GAP;
        g_free(text);
    }
    putchar('\n');
}

void table_print(const json_t *rows, const struct column *columns)
{
    size_t count = 0;
    while (columns[count].key)
        count++;
    glong *widths = g_new0(glong, count + 1);
    for (size_t i = 0; i < count; i++) {
        widths[i] = g_utf8_strlen(columns[i].title, -1);
        JSON_EACH (row, rows) {
            char *text = cell_text(json_object_get(row, columns[i].key), columns[i].kind);
            widths[i] = MAX(widths[i], g_utf8_strlen(text, -1));
            g_free(text);
        }
    }
    print_row(NULL, columns, widths);
    JSON_EACH (row, rows)
        print_row(row, columns, widths);
    g_free(widths);
}
