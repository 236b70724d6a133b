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

static const struct field lid_fields[] = {FIELD(struct lid, width), {0}};
static const struct field box_fields[] = {
    FIELD(struct box, open),
    FIELD(struct box, count, .if_zero = ZERO_NULL),
    FIELD(struct box, weight, .key = "kg"),
    FIELD(struct box, label),
    FIELD(struct box, note, .if_zero = ZERO_OMITTED),
    FIELD(struct box, contents),
    FIELD_ENUM(struct box, colour, colour_names),
    FIELD_RECORD(struct box, lid, lid_fields, .if_zero = ZERO_OMITTED),
    {0},
};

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
