/* What the fuzz targets share. */
#pragma once

#include <stdint.h>
#include <string.h>

#include "core/signature/failure.h"
#include "core/signature/rules.h"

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
