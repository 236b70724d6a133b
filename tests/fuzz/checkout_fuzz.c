/* The files that heisen reads from a project's checkout: CODEOWNERS and Cargo's configuration. */
#include "core/issue/codeowners.h"
#include "tests/fuzz/fuzz.h"
#include "worker/toolchains/toml.h"

/* An owner goes into an issue as it is, so it must be a mention and nothing more. */
static void read_owners(const char *text, enum codeowners_dialect dialect)
{
    json_t *owners = codeowners_find(text, dialect, "src/jit/lower.c");
    for (size_t i = 0; i < json_array_size(owners); i++)
        g_assert(
            g_regex_match_simple("^@[\\w./\\[\\]-]+\\z", json_string_value(json_array_get(owners, i)), 0, 0));
    json_decref(owners);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = g_utf8_make_valid(size ? (const char *)data : "", (gssize)size);
    read_owners(text, CODEOWNERS_GITHUB);
    read_owners(text, CODEOWNERS_GITEA);
    g_free(toml_find_string(text, "build.target-dir"));
    g_free(text);
    return 0;
}
