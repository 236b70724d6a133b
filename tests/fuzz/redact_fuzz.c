#include "core/signature/redact.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = g_utf8_make_valid((const char *)data, (gssize)size);
    char *once = redact_secrets(text), *twice = redact_secrets(once);
    g_assert(g_utf8_validate(once, -1, NULL) && strcmp(once, twice) == 0);
    g_free(twice);
    g_free(once);
    g_free(text);
    return 0;
}
