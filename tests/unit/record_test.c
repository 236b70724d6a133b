#include "base/record.h"

#include "tests/unit/check.h"

enum colour { RED, GREEN };
static const char *const colour_names[] = {"red", "green", NULL};

struct lid {
    int64_t width;
};

struct box {
    bool open;
    int count;
    double weight;
    const char *label, *note;
    const json_t *contents;
    enum colour colour;
    struct lid lid;
};

static const struct field lid_fields[] = FIELDS(struct lid, width);
static const struct field box_fields[] =
    FIELDS(struct box, open, NULLABLE(count), KEYED(weight, "kg"), label, OPTIONAL(note), contents,
           ENUM(colour, colour_names), NESTED(lid, lid_fields, .if_zero = ZERO_OMITTED));

static void assert_comes_back(struct box box, const char *text, const char *expected)
{
    json_t *given = json_loads(text, 0, NULL);
    record_decode(&box, box_fields, given);
    json_t *encoded = record_encode(&box, box_fields);
    char *written = json_canonical(encoded);
    assert_string_equal(written, expected);
    g_free(written);
    json_decref(encoded);
    json_decref(given);
}

static void every_type_comes_back(void **state)
{
    const char *text = "{\"colour\":\"green\",\"contents\":[1],\"count\":3,\"kg\":0.5,\"label\":\"a\","
                       "\"lid\":{\"width\":5000000000},\"note\":\"b\",\"open\":true}";
    assert_comes_back((struct box){0}, text, text);
}

static void what_is_missing_or_mistyped_keeps_its_default(void **state)
{
    assert_comes_back(
        (struct box){.weight = 2, .colour = GREEN},
        "{\"kg\":\"heavy\",\"colour\":\"blue\",\"label\":7,\"lid\":[]}",
        "{\"colour\":\"green\",\"contents\":null,\"count\":null,\"kg\":2.0,\"label\":null,\"open\":false}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_type_comes_back),
                                       cmocka_unit_test(what_is_missing_or_mistyped_keeps_its_default)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
