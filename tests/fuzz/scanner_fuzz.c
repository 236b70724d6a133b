#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_scan(fuzz_rules(), (const char *)data, size);
    return 0;
}
