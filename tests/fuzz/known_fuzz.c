/* The rule in a Known Issue's body, tried on that body as a log. */
#include "core/issue/known.h"
#include "core/issue/known_matcher.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *body = g_utf8_make_valid(size ? (const char *)data : "", (gssize)size);
    json_t *rule = NULL;
    struct known_matcher *matcher = NULL;
    struct error err;
    if (known_parse(&rule, body, &err) == 0 && known_matcher_new(&matcher, rule, &err) == 0) {
        known_matches_log(matcher, body);
        known_matches_result(matcher, body);
    }
    known_matcher_free(matcher);
    json_decref(rule);
    g_free(body);
    return 0;
}
