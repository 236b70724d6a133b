#include "core/signature/spelling.h"

#include <glib.h>
#include <string.h>

#define PYTEST_FILE_END ".py::"

/* As pytest's mangle_test_address(), which leaves the parameters alone. */
static char *dot_pytest_id(const char *name, size_t file_size)
{
    const char *rest = name + file_size + strlen(".py"), *parameters = strchrnul(rest, '[');
    GString *plain = g_string_new_len(rest, parameters - rest);
    g_string_replace(plain, "::", ".", 0);
    char *module = g_strdelimit(g_strndup(name, file_size), "/\\", '.');
    g_string_append(g_string_prepend(plain, module), parameters);
    g_free(module);
    return g_string_free(plain, FALSE);
}

static char *respell(const char *name)
{
    const char *file_end = strstr(name, PYTEST_FILE_END);
    if (file_end && file_end < strchrnul(name, '['))
        return dot_pytest_id(name, file_end - name);
    GString *plain = g_string_new(name);
    g_string_replace(plain, " › ", " ", 0); /* Jest */
    return g_string_free(plain, FALSE);
}

/* The name itself stays as the harness printed it, since a rerun must find the test by it. */
char *spelling_plain(const char *name)
{
    char *composed = g_str_is_ascii(name) ? NULL : g_utf8_normalize(name, -1, G_NORMALIZE_NFC);
    char *plain = respell(composed ? composed : name);
    g_free(composed);
    return plain;
}
