/* The one-line formats: durations, platform names and Link headers. */
#include <math.h>

#include "base/duration.h"
#include "base/platform.h"
#include "daemon/remote/url.h"
#include "tests/fuzz/fuzz.h"

static void read_duration(const char *text)
{
    double seconds;
    struct error err;
    if (duration_parse(&seconds, text, &err) < 0)
        return;
    g_assert(isfinite(seconds) && seconds >= 0);
    g_free(duration_format(seconds));
}

static void read_platform(const char *text)
{
    struct platform platform, again;
    struct error err;
    if (platform_parse(&platform, text, &err) < 0)
        return;
    char *name = platform_name(&platform);
    g_assert(platform_parse(&again, name, &err) == 0);
    char *name_again = platform_name(&again);
    g_assert(strcmp(name, name_again) == 0 && platform_serves(name, name));
    g_free(name_again);
    g_free(name);
}

static void read_link(const char *text)
{
    char *next = url_next_link("https://tracker.example/issues?page=1", text);
    g_free(url_origin(next ? next : text));
    g_free(next);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = g_utf8_make_valid(size ? (const char *)data : "", (gssize)size);
    read_duration(text);
    read_platform(text);
    read_link(text);
    g_free(text);
    return 0;
}
