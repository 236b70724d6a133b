/* document_load(), through the profiles that users write. */
#include "core/profile/profile.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    json_t *profile;
    struct error err;
    if (profile_parse(&profile, "fuzz.yaml", (const char *)data, size, &err) < 0)
        return 0;
    json_t *settings =
        profile_settings(profile, &(struct plan_variant){.scenario = 1, .switches = UINT64_MAX});
    json_t *build = json_object(), *test = json_pack("{s[sss]}", "argv", "sh", "-c", "./java -Xjit:a T");
    profile_apply(build, test, profile, settings);
    profile_adopt(profile, settings);
    json_decref(test);
    json_decref(build);
    json_decref(settings);
    json_decref(profile);
    return 0;
}
