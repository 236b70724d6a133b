#include <string.h>

#include "core/signature/triggers.h"
#include "tests/unit/check.h"

enum { MAX_TRIGGERS = 40 };

struct expectation {
    uint64_t *rules; /* by end: a bit for each rule that is yet to be found there */
    size_t last_end;
};

static void cross_off(void *data, unsigned rule, size_t end)
{
    struct expectation *expected = data;
    assert_true(end >= expected->last_end);
    assert_true(expected->rules[end] >> rule & 1);
    expected->rules[end] ^= (uint64_t)1 << rule;
    expected->last_end = end;
}

/* Few letters make triggers overlap and nearly match. */
static char random_letter(GRand *random, int letters)
{
    return "a\xff\nB ce1"[g_rand_int_range(random, 0, letters)];
}

static void compare_with_plain_search(char *const *texts, const char *text, size_t size)
{
    struct triggers *triggers = triggers_new();
    struct expectation expected = {g_new0(uint64_t, size + 1)};
    for (unsigned rule = 0; texts[rule]; rule++) {
        triggers_add(triggers, texts[rule], rule);
        for (size_t length = strlen(texts[rule]), end = length; end <= size; end++)
            expected.rules[end] |= (uint64_t)(memcmp(text + end - length, texts[rule], length) == 0) << rule;
    }
    triggers_finish(triggers);
    triggers_search(triggers, text, size, cross_off, &expected);
    for (size_t end = 0; end <= size; end++)
        assert_int_equal(expected.rules[end], 0);
    g_free(expected.rules);
    triggers_free(triggers);
}

static void finds_every_occurrence_once_and_in_order(void **state)
{
    GRand *random = g_rand_new_with_seed(1);
    for (int round = 0; round < 600; round++) {
        int letters = g_rand_int_range(random, 1, 9), count = g_rand_int_range(random, 1, MAX_TRIGGERS);
        char *texts[MAX_TRIGGERS] = {0};
        for (int i = 0; i < count; i++) {
            texts[i] = g_strnfill(g_rand_int_range(random, 2, i % 4 ? 10 : TRIGGER_MAX_BYTES + 1), ' ');
            for (char *at = texts[i]; *at; at++)
                *at = random_letter(random, letters);
        }
        size_t size = g_rand_int_range(random, 1, round % 20 ? 40 : 20000);
        char *text = g_malloc(size); /* exactly, so that a sanitizer sees any read past it */
        for (size_t at = 0; at < size;) {
            const char *planted = texts[g_rand_int_range(random, 0, count)];
            size_t length = g_rand_boolean(random) ? MIN(strlen(planted), size - at) : 0;
            memcpy(text + at, planted, length); /* NOLINT(bugprone-not-null-terminated-result) */
            at += length;
            if (!length)
                text[at++] = g_rand_int_range(random, 0, 8) ? random_letter(random, letters) : '\0';
        }
        compare_with_plain_search(texts, text, size);
        g_free(text);
        for (int i = 0; i < count; i++)
            g_free(texts[i]);
    }
    g_rand_free(random);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(finds_every_occurrence_once_and_in_order)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
