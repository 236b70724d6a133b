#include "base/duration.h"

#include <string.h>

static const double LONGEST_S = 100 * 365 * 86400.0;

static const struct {
    const char *suffix;
    double seconds;
} units[] = {{"ms", 0.001}, {"min", 60},  {"s", 1},      {"m", 60},
             {"h", 3600},   {"d", 86400}, {"w", 604800}, {"", 1}};

int duration_parse(double *seconds, const char *text, struct error *err)
{
    double total = 0;
    const char *rest = text;
    while (g_ascii_isdigit(*rest)) {
        char *end;
        double amount = g_ascii_strtod(rest, &end);
        end += strspn(end, " ");
        size_t unit = 0;
        while (!g_str_has_prefix(end, units[unit].suffix))
            unit++;
        /* "1h30" could mean minutes or seconds. */
        if (!*units[unit].suffix && (rest != text || *end))
            break;
        total += amount * units[unit].seconds;
        rest = end + strlen(units[unit].suffix);
    }
    if (*rest || rest == text || total > LONGEST_S)
        return error_set(err, ERR_INPUT, "expected a duration such as 90s, 15m or 2h, found '%s'", text);
    *seconds = total;
    return 0;
}

char *duration_format(double seconds)
{
    if (seconds < 1)
        return g_strdup_printf("%.0f ms", seconds * 1000);
    if (seconds < 120)
        return g_strdup_printf("%.*f s", seconds < 10, seconds);
    if (seconds < 7200)
        return g_strdup_printf("%.*f min", seconds < 600, seconds / 60);
    if (seconds < 2 * 86400)
        return g_strdup_printf("%.1f h", seconds / 3600);
    return g_strdup_printf("%.0f days", seconds / 86400);
}
