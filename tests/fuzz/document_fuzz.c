/* document_load(), through the profiles that users write. */
#include "core/profile/profile.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    json_t *stored;
    struct error err;
    if (profile_parse(&stored, "fuzz.yaml", (const char *)data, size, &err) < 0)
        return 0;
    struct profile profile = profile_decode(stored);
    json_t *settings =
        profile_settings(&profile, &(struct plan_variant){.scenario = 1, .switches = UINT64_MAX});
    json_t *argv = json_pack("[sss]", "sh", "-c", "./java -Xjit:a T");
    json_decref(profile_apply(&(struct job_build){0}, &(struct job_test){argv}, &profile, settings));
    profile_adopt(&profile, settings);
    json_decref(argv);
    json_decref(settings);
    json_decref(stored);
    return 0;
}
