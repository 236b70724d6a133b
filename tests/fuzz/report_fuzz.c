#include "core/report/report.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    FILE *file = fmemopen((void *)data, size, "r");
    struct report report;
    struct error err = {0};
    if (report_read(&report, file, fuzz_rules(), &(struct scan_context){.known_failed = size % 2}, &err) ==
        0) {
        g_assert(report.failed + report.skipped <= report.tests && report.tests <= report.results->len);
        fuzz_check_failures(report.failures);
        report_clear(&report);
    } else {
        g_assert(err.code == ERR_INPUT || err.code == ERR_TOO_LARGE);
    }
    fclose(file);
    return 0;
}
