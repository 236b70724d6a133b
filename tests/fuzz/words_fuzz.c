/* The one-line formats: durations, platform and job names, Link headers, pauses and reported settings. */
#include <math.h>

#include "base/duration.h"
#include "base/platform.h"
#include "base/trace/code/places.h"
#include "core/profile/pause.h"
#include "core/profile/profile.h"
#include "daemon/common/remote/url.h"
#include "daemon/intake/sources/platform_hint.h"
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

static void read_pause(const char *text)
{
    json_t *host = json_object();
    struct error err;
    g_assert(pause_add_to_host(host, text, &err) < 0 ||
             json_array_size(json_object_get(host, "pauses")) == 1);
    json_decref(host);
    struct place_name name = place_name_parse(text);
    place_name_clear(&name);
}

/* Each line is a setting from a log, and the whole text is also the test's shell line. */
static void read_settings(const char *text)
{
    static const char *const names[] = {"openj9", "coreclr", "v8"};
    static json_t *profiles[G_N_ELEMENTS(names)];
    size_t chosen = strlen(text) % G_N_ELEMENTS(names);
    struct error err;
    if (!profiles[chosen] && profile_builtin(&profiles[chosen], names[chosen], &err) < 0)
        g_error("%s", err.message);
    char **lines = g_strsplit(text, "\n", -1);
    json_t *stored = json_deep_copy(profiles[chosen]), *reported = json_from_strv((const char **)lines);
    struct profile profile = profile_decode(stored);
    profile_adopt(&profile, reported);
    json_t *settings = profile_settings(&profile, &(struct plan_variant){.scenario = 1});
    json_t *argv = json_pack("[sss]", "sh", "-c", text);
    json_decref(profile_apply(&(struct job_build){0}, &(struct job_test){argv}, &profile, settings));
    json_decref(argv);
    json_decref(settings);
    json_decref(reported);
    json_decref(stored);
    g_strfreev(lines);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = g_utf8_make_valid(size ? (const char *)data : "", (gssize)size);
    read_duration(text);
    read_platform(text);
    g_free(platform_hinted(text, NULL));
    read_link(text);
    read_pause(text);
    read_settings(text);
    g_free(text);
    return 0;
}
