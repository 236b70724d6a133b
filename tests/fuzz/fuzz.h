/* What the fuzz targets share. */
#pragma once

#include <stdint.h>
#include <string.h>

#include "core/signature/scanner.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline const struct rules *fuzz_rules(void)
{
    static struct rules *rules;
    struct error err;
    if (!rules && rules_compile(&rules, NULL, &err) < 0)
        g_error("%s", err.message);
    return rules;
}

static inline void fuzz_check_failures(const GPtrArray *failures)
{
    for (size_t i = 0; i < failures->len; i++) {
        const struct failure *failure = failures->pdata[i];
        g_assert(strlen(failure->key) == 32);
        g_assert(g_utf8_validate(failure->line, -1, NULL) && g_utf8_validate(failure->excerpt, -1, NULL));
        g_assert(!failure->test || g_utf8_validate(failure->test, -1, NULL));
        g_assert(g_utf8_strlen(failure->line, -1) <= SIGNATURE_MAX_LINE_CHARS);
    }
}

static inline void fuzz_scan(const struct rules *rules, const char *text, size_t size)
{
    struct scan_context context = {.test = size % 3 ? NULL : "a.test",
                                   .known_failed = size % 2,
                                   .count_lines = true,
                                   .audit = size % 5 < 2};
    struct scanner *scanner = scanner_new(rules, &context);
    size_t cut = size / 2;
    scanner_feed(scanner, text, cut);
    scanner_feed(scanner, text + cut, size - cut);
    struct scan_result result;
    scanner_finish(&result, scanner);
    /* Rules of the user's own can replace the one that takes any failed run. */
    g_assert(!context.known_failed || result.failures->len > 0 || result.no_test_ran ||
             rules != fuzz_rules());
    fuzz_check_failures(result.failures);
    g_ptr_array_unref(result.failures);
    g_clear_pointer(&result.unexplained, g_ptr_array_unref);
    g_free(result.no_test_ran);
    scanner_free(scanner);
}
