/* Stands in for libFuzzer, so that any compiler can run a target on the inputs that are kept. */
#include "tests/fuzz/fuzz.h"

int main(int argc, char **argv)
{
    g_assert(argc > 1);
    for (int i = 1; i < argc; i++) {
        char *content;
        size_t size;
        g_printerr("%s\n", argv[i]);
        g_assert(g_file_get_contents(argv[i], &content, &size, NULL));
        LLVMFuzzerTestOneInput((const uint8_t *)content, size);
        g_free(content);
    }
    return 0;
}
