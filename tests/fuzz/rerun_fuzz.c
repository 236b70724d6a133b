/* What a rerun printed: the tests that passed, and whether its stress settings arrived or were refused. */
#include "core/profile/arrival.h"
#include "core/profile/refusal.h"
#include "core/report/outcomes.h"
#include "tests/fuzz/fuzz.h"

static void read_outcomes(const char *text)
{
    struct outcomes outcomes;
    outcomes_init(&outcomes);
    outcomes_read_text(&outcomes, text);
    g_assert(outcomes.failed >= 0 && outcomes.skipped >= 0);
    outcomes_clear(&outcomes);
}

static void read_stress(const char *text)
{
    static const char *const names[] = {"hotspot", "openj9", "coreclr"};
    static json_t *profiles[G_N_ELEMENTS(names)];
    size_t chosen = strlen(text) % G_N_ELEMENTS(names);
    struct error err;
    if (!profiles[chosen] && profile_builtin(&profiles[chosen], names[chosen], &err) < 0)
        g_error("%s", err.message);
    const json_t *runtime = json_object_get(profiles[chosen], "runtime");
    json_t *argv = json_pack("[ss]", "jtreg", "Queue.java");
    json_t *settings = json_pack("[sss]", "-Xcomp", "-Xjit:count=0", "DOTNET_GCStress=0xC");
    g_free(arrival_find_miss(text, argv, settings, runtime));
    g_free(refusal_find(text, strlen(text) % 2, settings, runtime));
    json_decref(settings);
    json_decref(argv);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = g_utf8_make_valid(size ? (const char *)data : "", (gssize)size);
    read_outcomes(text);
    read_stress(text);
    g_free(text);
    return 0;
}
