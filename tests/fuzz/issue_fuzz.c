#include "core/issue/body.h"
#include "core/issue/known.h"
#include "core/issue/markdown.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = g_utf8_make_valid((const char *)data, (gssize)size);
    json_t *rule = NULL;
    struct error err;
    known_parse(&rule, text, &err);
    GString *section = g_string_new(NULL);
    markdown_span(section, text);
    markdown_block(g_string_append_c(section, '\n'), "text", text);
    g_assert(!strstr(section->str, "<!--") && !strstr(section->str, "```"));
    char *body = body_with_section(text, section->str, NULL);
    g_assert(!body || !body_with_section(body, section->str, section->str));
    g_free(body_marked_cluster(text));
    g_free(body);
    g_string_free(section, TRUE);
    json_decref(rule);
    g_free(text);
    return 0;
}
