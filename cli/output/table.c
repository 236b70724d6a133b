#include "cli/output/table.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

#include "base/duration.h"
#include "cli/output/print.h"
#include "core/label.h"
#include "core/plural.h"
#include "daemon/hunts/wording.h"

enum { GAP = 2, LEAST_LAST_WIDTH = 20, SHORT_COMMIT_DIGITS = 12, TREND_BARS = 10 };

/* NULL for null. */
static const json_t *find_value(const json_t *node, const char *key)
{
    while (*key) {
        size_t length = strcspn(key, ".");
        node = json_is_array(node) ? json_array_get(node, strtoul(key, NULL, 10))
                                   : json_object_getn(node, key, length);
        key += length + (key[length] == '.');
    }
    return json_is_null(node) ? NULL : node;
}

static char *word_age(int64_t seconds)
{
    char *age = duration_format((double)MAX(1, time(NULL) - seconds));
    char *text = g_strconcat(age, " ago", NULL);
    g_free(age);
    return text;
}

static char *draw_trend(const json_t *counts)
{
    static const char *const bars[] = {"·", "▁", "▂", "▃", "▄", "▅", "▆", "▇"};
    int64_t sums[TREND_BARS] = {0}, most = 1, steps = G_N_ELEMENTS(bars) - 1;
    JSON_EACH (count, counts) {
        int64_t *sum = &sums[count_index * TREND_BARS / json_array_size(counts)];
        *sum += json_integer_value(count);
        most = MAX(most, *sum);
    }
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < TREND_BARS; i++)
        g_string_append(text, bars[(sums[i] * steps + most - 1) / most]);
    return g_string_free(text, FALSE);
}

static char *word_rate(const json_t *row)
{
    int64_t hits = json_get_int(row, "hits", 0);
    struct measured_rate rate = measured_rate_decode(row);
    if (find_value(row, "rate"))
        return wording_rate(&rate);
    return g_strdup_printf("%" PRId64 " failure%s and no known pass", hits, plural(hits));
}

/* Free with g_free(). */
static char *plain_text(const json_t *value)
{
    if (json_is_array(value))
        return wording_list(value);
    if (json_is_real(value))
        return g_strdup_printf("%.6g", json_real_value(value));
    return json_is_string(value) ? g_strdup(json_string_value(value)) : json_canonical(value);
}

char *table_cell(const json_t *row, const struct column *column)
{
    const json_t *value = find_value(row, column->key);
    if (!value)
        return g_strdup("-");
    switch (column->kind) {
    case CELL_AGE:
        return word_age(json_integer_value(value));
    case CELL_DURATION:
        return duration_format(json_number_value(value));
    case CELL_COMMIT:
        return g_utf8_substring(
            json_string_value(value), 0,
            MIN(label_width(json_string_value(value)), g_utf8_strlen(json_string_value(value), -1)));
    case CELL_TREND:
        return draw_trend(value);
    case CELL_RATE:
        return word_rate(value);
    default:
        return g_strdelimit(plain_text(value), "\r\n\t", ' ');
    }
}

/* Cuts text to at most room columns of a terminal, and gives how many it then takes. */
static int fit(char *text, int room)
{
    int width = 0;
    for (char *c = text; *c; c = g_utf8_next_char(c)) {
        gunichar character = g_utf8_get_char(c);
        int own = g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
        if (width + own > room) {
            *c = '\0';
            break;
        }
        width += own;
    }
    return width;
}

/* 0 for a column that is left out. */
static int column_width(const json_t *rows, const struct column *column)
{
    int width = (int)strlen(column->title);
    bool shown = !column->optional;
    JSON_EACH (row, rows) {
        char *text = table_cell(row, column);
        int own = fit(text, INT_MAX);
        width = MAX(width, own);
        shown |= find_value(row, column->key) != NULL;
        g_free(text);
    }
    return shown ? width : 0;
}

/* row is NULL for the titles. room is 0 for no limit. */
static void print_row(const json_t *row, const struct column *columns, const int *widths, int room)
{
    for (size_t i = 0; columns[i].key; i++) {
        if (!widths[i])
            continue;
        enum cell_kind kind = columns[i].kind;
        char *text = row ? table_cell(row, &columns[i]) : g_strdup(columns[i].title);
        int width = fit(text, INT_MAX), padding = widths[i] - width;
        bool last = !columns[i + 1].key,
             right = kind == CELL_NUMBER || kind == CELL_AGE || kind == CELL_DURATION;
        bool cut = last && room && width > room;
        if (cut)
            fit(text, room - 1);
        print_to(stdout, row ? INK_PLAIN : INK_DIM, "%*s%s%s%*s", right ? padding : 0, "", text,
                 cut ? "…" : "", last ? 0 : GAP + (right ? 0 : padding), "");
        g_free(text);
    }
    putchar('\n');
}

void table_print(const json_t *rows, const struct column *columns)
{
    size_t count = 0;
    while (columns[count].key)
        count++;
    int *widths = g_new0(int, count + 1), taken = 0;
    for (size_t i = 0; i < count; i++) {
        widths[i] = column_width(rows, &columns[i]);
        if (widths[i] && i + 1 < count)
            taken += widths[i] + GAP;
    }
    int screen = terminal_width(stdout), room = screen ? MAX(screen - taken, LEAST_LAST_WIDTH) : 0;
    print_row(NULL, columns, widths, room);
    JSON_EACH (row, rows)
        print_row(row, columns, widths, room);
    g_free(widths);
}

/* Whether a spreadsheet would run the text as a formula, or round it as a number. */
static bool needs_apostrophe(const char *text)
{
    text += strspn(text, " \t\r\n");
    char *end;
    g_ascii_strtod(text, &end);
    return *text && (strchr("=+-@'", *text) || !*end);
}

static void append_csv_cell(GString *line, const json_t *value, enum cell_kind kind)
{
    if (!value)
        return;
    GDateTime *moment = kind == CELL_AGE ? g_date_time_new_from_unix_utc(json_integer_value(value)) : NULL;
    char *text = moment ? g_date_time_format_iso8601(moment) : plain_text(value);
    GString *cell = g_string_new(text);
    if (json_is_string(value) || json_is_array(value)) {
        g_string_replace(cell, "\"", "\"\"", 0);
        g_string_append_printf(line, "\"%s%s\"", needs_apostrophe(text) ? "'" : "", cell->str);
    } else {
        g_string_append(line, text);
    }
    g_string_free(cell, TRUE);
    g_free(text);
    g_clear_pointer(&moment, g_date_time_unref);
}

char *table_csv_line(const json_t *row, const struct column *columns)
{
    GString *line = g_string_new(NULL);
    for (const struct column *column = columns; column->key; column++) {
        append_csv_cell(line, find_value(row, column->key), column->kind);
        g_string_append(line, column[1].key ? "," : "");
    }
    return g_string_free(line, FALSE);
}

void table_print_csv_line(const char *line)
{
    print("%s", line);
    fputs("\r\n", stdout);
}

void table_print_csv(const json_t *rows, const struct column *columns)
{
    for (const struct column *column = columns; column->key; column++)
        printf("%s%s", column->title ? column->title : column->key, column[1].key ? "," : "\r\n");
    JSON_EACH (row, rows) {
        char *line = table_csv_line(row, columns);
        table_print_csv_line(line);
        g_free(line);
    }
}
