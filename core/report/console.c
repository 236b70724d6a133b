#include "core/report/console.h"

#include <string.h>

#include "core/report/xml_repair.h"

static const char *skip_space(const char *text)
{
    return text + strspn(text, " \t\r\n");
}

void console_add(GString *text, const char *part)
{
    part = skip_space(part);
    size_t size = strlen(part);
    while (size > 0 && g_ascii_isspace(part[size - 1]))
        size--;
    if (size > 0)
        g_string_append_c(g_string_append_len(text, part, (gssize)size), '\n');
}

static bool is_exception_type(const char *type)
{
    return !strchr(type, ' ') && (strchr(type, '.') || strstr(type, "Error") || strstr(type, "Exception"));
}

/* Some frameworks word a failure differently in their XML. Returns whether body was one of those. */
static bool add_reworded(GString *text, const char *body)
{
    static const struct {
        const char *filed, *shown;
    } wordings[] = {
        /* GoogleTest */
        {"\\A(unknown file|[^\\n]+\\.(?:c|cc|cpp|cxx|h|hpp|mm):\\d+)\\n", "\\1: Failure\n"},
        /* Catch2 */
        {"\\AFAILED:\\n(.*)\\nat ([^\\n]+:\\d+)\\s*\\z", "\\2: FAILED:\n\\1"},
        /* node:test wraps the error that was thrown. */
        {"\\A\\[?Error \\[ERR_TEST_FAILURE\\].*?\\n  cause: (\\w+)(?: \\[\\w*Error\\])?(?=[ :])", "\\1"},
    };
    bool reworded = false;
    for (size_t i = 0; !reworded && i < G_N_ELEMENTS(wordings); i++) {
        GRegex *regex = g_regex_new(wordings[i].filed, G_REGEX_DOTALL | G_REGEX_RAW, 0, NULL);
        char *shown = g_regex_replace(regex, body, -1, 0, wordings[i].shown, 0, NULL);
        reworded = shown && strcmp(shown, body) != 0;
        if (reworded)
            console_add(text, shown);
        g_free(shown);
        g_regex_unref(regex);
    }
    return reworded;
}

void console_add_exception(GString *text, const char *type, const char *message, const char *body)
{
    message = skip_space(message);
    body = skip_space(body);
    if (add_reworded(text, body))
        return;
    size_t size = strcspn(message, "\r\n");
    bool body_is_stack = !*body || g_str_has_prefix(body, "at ");
    bool has_type = is_exception_type(type) && !g_str_has_prefix(message, type);
    if (body_is_stack || !memmem(body, strlen(body), message, size)) {
        if (has_type && (body_is_stack || !g_str_has_prefix(body, type)))
            g_string_append(g_string_append(text, type), *message ? ": " : "\n");
        console_add(text, message);
    }
    g_string_append(text, body_is_stack && *body ? "\t" : "");
    console_add(text, body);
}

static void add_section(GString *text, const char *heading, const char *part)
{
    if (*skip_space(part))
        console_add(g_string_append(text, heading), part);
}

GString *console_of_dotnet(const char *test, const char *message, const char *stack, const char *output)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "Failed %.*s [1 ms]\n", (int)strcspn(test, "\r\n"), test);
    add_section(text, "  Error Message:\n   ", message);
    add_section(text, "  Stack Trace:\n     ", stack);
    add_section(text, "  Standard Output Messages:\n ", output);
    return text;
}

void console_scan(struct collector *collector, const char *test, GString *text)
{
    /* What we, CTest, pytest and Surefire put for the character that starts a colour. */
    static const char *const escapes[] = {XML_REPAIR_ESCAPE, "[NON-XML-CHAR-0x1B]", "#x1B", "&amp#27;"};
    char *plain = g_string_free(text, FALSE);
    for (size_t i = 0; i < G_N_ELEMENTS(escapes); i++) {
        char **parts = g_strsplit(plain, escapes[i], -1);
        g_free(plain);
        plain = g_strjoinv("\033", parts);
        g_strfreev(parts);
    }
    collector_scan(collector, test, plain, true);
    g_free(plain);
}
