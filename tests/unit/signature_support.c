#include "tests/unit/signature_support.h"

#include <string.h>

#include "tests/unit/check.h"

int signature_setup(void **state)
{
    struct error err;
    assert_worked(rules_compile((struct rules **)state, NULL, &err), &err);
    return 0;
}

int signature_teardown(void **state)
{
    rules_free(*state);
    return 0;
}

struct scan_result signature_scan(const struct rules *rules, const char *text, struct scan_context context,
                                  GRand *rng)
{
    struct scanner *scanner = scanner_new(rules, &context);
    for (size_t left = strlen(text), size; left; text += size, left -= size) {
        size = rng ? (size_t)g_rand_int_range(rng, 1, 2 << g_rand_int_range(rng, 0, 18)) : left;
        size = MIN(size, left);
        scanner_feed(scanner, text, size);
    }
    struct scan_result result;
    scanner_finish(&result, scanner);
    scanner_free(scanner);
    return result;
}

void signature_result_clear(struct scan_result *result)
{
    g_ptr_array_unref(result->failures);
    g_free(result->no_test_ran);
}

char *signature_key(const struct rules *rules, const char *text, struct scan_context context)
{
    struct scan_result result = signature_scan(rules, text, context, NULL);
    if (result.failures->len != 1)
        fail_msg("%u failures in:\n%s", result.failures->len, text);
    char *key = g_strdup(((struct failure *)result.failures->pdata[0])->key);
    signature_result_clear(&result);
    return key;
}

char *signature_log(const char *name)
{
    char *path = g_strconcat(SIGNATURE_LOGS, name, NULL), *text = NULL;
    assert_true(g_file_get_contents(path, &text, NULL, NULL));
    g_free(path);
    return text;
}
