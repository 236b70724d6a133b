/* A job's result, as a worker sends it. */
#include "daemon/fleet/scheduler/runs.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    json_t *result = json_loadb((const char *)data, size, JSON_ALLOW_NUL, NULL);
    if (!result)
        return 0;
    struct hunt_spec spec = {.test_name = "a.test", .match = size % 2 ? "Assert" : NULL};
    struct job_result decoded = job_result_decode(result);
    struct runs runs;
    runs_init(&runs);
    runs_read(&runs, &decoded, &spec, fuzz_rules());
    g_assert(runs.passes >= 0 && runs.passes + runs.failed->len <= runs.total);
    for (guint i = 0; i < runs.failed->len; i++) {
        const struct failed_run *failed = &g_array_index(runs.failed, struct failed_run, i);
        fuzz_check_failures(failed->printed);
        fuzz_check_failures(failed->filed);
        fuzz_check_failures(failed->vague);
    }
    runs_clear(&runs);
    json_decref(result);
    return 0;
}
