#include "core/profile/pause.h"

#include <math.h>
#include <string.h>

enum {
    MAX_PLACE_BYTES = 1024,
    US_PER_MS = 1000,
    LONGEST_HOLD_US = 60 * G_USEC_PER_SEC,
    LAST_ARRIVAL = 1000000
};

bool pause_is_setting(const char *setting)
{
    return g_str_has_prefix(setting, SETTING_PAUSE) || g_str_equal(setting, SETTING_EXPLORE);
}

int pause_place_line(size_t *file_length, const char *place)
{
    const char *colon = strrchr(place, ':');
    guint64 line;
    if (!colon || colon == place || g_str_has_prefix(place, "syscall:") ||
        !g_ascii_string_to_unsigned(colon + 1, 10, 1, INT32_MAX, &line, NULL))
        return 0;
    *file_length = colon - place;
    return (int)line;
}

bool pause_is_place(const char *place)
{
    size_t length;
    if (!place || strlen(place) > MAX_PLACE_BYTES || !g_utf8_validate(place, -1, NULL))
        return false;
    for (const char *at = place; *at; at++)
        if (*at == ',' || g_ascii_iscntrl(*at))
            return false;
    return pause_place_line(&length, place) || (g_str_has_suffix(place, "()") && place[2]) ||
           (g_str_has_prefix(place, "syscall:") && place[strlen("syscall:")]);
}

static bool is_valid(const struct job_pause *pause)
{
    return pause_is_place(pause->place) && pause->hold_us > 0 && pause->hold_us <= LONGEST_HOLD_US &&
           pause->which >= PAUSE_ALL_ARRIVALS && pause->which < LAST_ARRIVAL;
}

/* 0 if the text is no hold. */
static int64_t parse_hold(const char *text)
{
    char *unit;
    double amount = g_ascii_strtod(text, &unit);
    double us = g_str_equal(unit, "us")   ? 1
                : g_str_equal(unit, "ms") ? US_PER_MS
                : g_str_equal(unit, "s")  ? G_USEC_PER_SEC
                                          : 0;
    return g_ascii_isdigit(*text) && amount * us <= LONGEST_HOLD_US ? llround(amount * us) : 0;
}

static int parse_which(const char *text)
{
    guint64 arrival = 1;
    if (g_strcmp0(text, "all") == 0)
        return PAUSE_ALL_ARRIVALS;
    return !text || g_ascii_string_to_unsigned(text, 10, 1, LAST_ARRIVAL, &arrival, NULL) ? (int)arrival - 1
                                                                                          : LAST_ARRIVAL;
}

int pause_add_to_host(json_t *host, const char *text, struct error *err)
{
    char **parts = g_strsplit(text, ",", 3);
    struct job_pause pause = {0};
    if (g_strv_length(parts) >= 2)
        pause = (struct job_pause){parts[0], parse_hold(parts[1]), parse_which(parts[2])};
    bool valid = is_valid(&pause);
    if (valid && !json_is_array(json_object_get(host, "pauses")))
        json_object_set_new(host, "pauses", json_array());
    if (valid)
        json_array_append_new(json_object_get(host, "pauses"), record_encode(&pause, job_pause_fields));
    g_strfreev(parts);
    return valid ? 0
                 : error_set(err, ERR_INPUT,
                             "expected a pause such as cache.c:41,1ms or load(),3ms,all, held for a minute "
                             "at most; found '%s'",
                             text);
}

char *pause_format_hold(int64_t hold_us, const char *gap)
{
    double us = (double)hold_us;
    if (hold_us < US_PER_MS)
        return g_strdup_printf("%.0f%sus", us, gap);
    return hold_us < G_USEC_PER_SEC ? g_strdup_printf("%.9g%sms", us / US_PER_MS, gap)
                                    : g_strdup_printf("%.9g%ss", us / G_USEC_PER_SEC, gap);
}

char *pause_format(const struct job_pause *pause)
{
    char *hold = pause_format_hold(pause->hold_us, "");
    char *text = pause->which > 0
                     ? g_strdup_printf("%s,%s,%d", pause->place, hold, pause->which + 1)
                     : g_strdup_printf("%s,%s%s", pause->place, hold, pause->which ? ",all" : "");
    g_free(hold);
    return text;
}

const struct pause_set *pause_set_decode(struct pause_pool *pool, const char *commit, const json_t *pauses)
{
    struct pause items[PAUSE_SET_MAX];
    int count = 0;
    JSON_EACH (object, pauses) {
        struct job_pause pause = {0};
        record_decode(&pause, job_pause_fields, object);
        if (count < PAUSE_SET_MAX && is_valid(&pause))
            items[count++] = (struct pause){pause.place, pause.hold_us, pause.which};
    }
    return count ? pause_set_of(pool, commit, items, count) : NULL;
}

static struct job_pause job_pause_of(const struct pause *pause)
{
    return (struct job_pause){pause->place, pause->hold_us, pause->which};
}

json_t *pause_set_encode(const struct pause_set *set)
{
    json_t *pauses = set ? json_array() : NULL;
    for (int i = 0; set && i < set->count; i++) {
        struct job_pause pause = job_pause_of(&set->items[i]);
        json_array_append_new(pauses, record_encode(&pause, job_pause_fields));
    }
    return pauses;
}

void pause_set_add_settings(json_t *settings, const struct pause_set *set)
{
    for (int i = 0; set && i < set->count; i++) {
        struct job_pause pause = job_pause_of(&set->items[i]);
        char *text = pause_format(&pause);
        json_array_append_new(settings, json_sprintf(SETTING_PAUSE "%s", text));
        g_free(text);
    }
}
