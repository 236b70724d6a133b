#include "daemon/common/remote/timestamp.h"

#include <time.h>

int64_t timestamp_parse(const char *text)
{
    GTimeZone *utc = g_time_zone_new_utc();
    GDateTime *parsed = g_date_time_new_from_iso8601(text ? text : "", utc);
    int64_t seconds = parsed ? g_date_time_to_unix(parsed) : 0;
    g_clear_pointer(&parsed, g_date_time_unref);
    g_time_zone_unref(utc);
    return MAX(seconds, 0);
}

int64_t timestamp_of(const json_t *object, const char *key)
{
    return timestamp_parse(json_get_text(object, key, NULL));
}

json_t *timestamp_text(int64_t seconds)
{
    char text[sizeof "YYYY-MM-DDTHH:MM:SSZ"];
    struct tm parts;
    strftime(text, sizeof text, "%FT%TZ", gmtime_r(&(time_t){MAX(seconds, 0)}, &parts));
    return json_string(text);
}
