#include "daemon/hunts/wording_pauses.h"

#include <inttypes.h>
#include <string.h>

#include "core/profile/pause.h"
#include "daemon/hunts/wording.h"

enum { MAX_SHOWN_PAUSES = 6, MAX_LINE_CHARS = 160 };

static void append_plain(GString *out, const char *name)
{
    g_string_append(out, name);
}

static void append_count(GString *out, int64_t count)
{
    size_t start = out->len;
    g_string_append_printf(out, "%" PRId64, count);
    for (size_t at = out->len; at > start + 3; at -= 3)
        g_string_insert_c(out, (gssize)at - 3, ',');
}

static void append_pause(GString *out, const struct job_pause *pause,
                         void (*append_name)(GString *, const char *))
{
    char *hold = pause_format_hold(pause->hold_us, " ");
    g_string_append_printf(out, "for %s at ", hold);
    g_free(hold);
    append_name(out, pause->place);
    if (pause->function && !g_str_has_suffix(pause->place, "()"))
        append_name(g_string_append(out, " in "), pause->function);
    if (pause->which == PAUSE_ALL_ARRIVALS)
        g_string_append(out, " (every time)");
    else if (pause->which > 0)
        g_string_append_printf(out, " (arrival %d)", pause->which + 1);
}

static struct job_pause pause_at(const json_t *pauses, size_t index)
{
    struct job_pause pause = {.place = ""};
    record_decode(&pause, job_pause_fields, json_array_get(pauses, index));
    return pause;
}

char *wording_on_demand(const struct hunt_view *view, void (*append_name)(GString *out, const char *name))
{
    size_t count = json_array_size(view->pauses), shown = MIN(count, MAX_SHOWN_PAUSES);
    char *percent = wording_percent(view->best.rate);
    GString *out = g_string_new(NULL);
    g_string_printf(out, "fails %s of runs when a thread is held ", percent);
    g_free(percent);
    for (size_t i = 0; i < shown; i++) {
        struct job_pause pause = pause_at(view->pauses, i);
        g_string_append(out, i == 0 ? "" : i + 1 == count ? " and " : ", ");
        append_pause(out, &pause, append_name ? append_name : append_plain);
    }
    if (shown < count)
        g_string_append_printf(out, " and at %zu more", count - shown);
    struct measured_rate without = measured_rate_decode(view->unpaused);
    if (view->unpaused) {
        append_count(g_string_append(out, ", against "), without.hits);
        append_count(g_string_append(out, " of "), without.hits + without.passes);
        g_string_append(out, " without");
    }
    return g_string_free(out, FALSE);
}

char *wording_source_lines(const json_t *pauses)
{
    GString *out = g_string_new(NULL);
    for (size_t i = 0; i < MIN(json_array_size(pauses), MAX_SHOWN_PAUSES); i++) {
        struct job_pause pause = pause_at(pauses, i);
        size_t length;
        int line = pause_place_line(&length, pause.place);
        if (!line || !pause.text || (i > 0 && g_str_equal(pause.place, pause_at(pauses, i - 1).place)))
            continue;
        char *text = g_utf8_substring(pause.text, 0, MIN(g_utf8_strlen(pause.text, -1), MAX_LINE_CHARS));
        g_string_append_printf(out, "%s%.*s:%d  %s", out->len ? "\n" : "",
                               (int)(pause.path ? strlen(pause.path) : length),
                               pause.path ? pause.path : pause.place, line, g_strstrip(text));
        g_free(text);
    }
    return g_string_free(out, FALSE);
}
