#include "core/signature/scanner.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct scan_context context = {
        .test = size % 3 ? NULL : "a.test", .known_failed = size % 2, .count_lines = true};
    struct scanner *scanner = scanner_new(fuzz_rules(), &context);
    const char *text = (const char *)data;
    size_t cut = size / 2;
    struct error err;
    if (scanner_feed(scanner, text, cut, &err) == 0 &&
        scanner_feed(scanner, text + cut, size - cut, &err) == 0) {
        struct scan_result result;
        scanner_finish(&result, scanner);
        g_assert(!context.known_failed || result.failures->len > 0 || result.no_test_ran);
        fuzz_check_failures(result.failures);
        g_ptr_array_unref(result.failures);
        g_free(result.no_test_ran);
    }
    scanner_free(scanner);
    return 0;
}
