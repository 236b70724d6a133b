#include "core/issue/chat.h"

#include <string.h>

#include "core/issue/markdown.h"

/* Slack reads these three as markup even in code, and has no way to escape a backtick. Other services act on "@all". */
static void append_code(GString *out, const char *before, const char *text)
{
    if (!text || !*text)
        return;
    char *line = markdown_title(text);
    GString *escaped = g_string_new(g_strdelimit(line, "`", '\''));
    g_string_replace(escaped, "&", "&amp;", 0);
    g_string_replace(escaped, "<", "&lt;", 0);
    g_string_replace(escaped, ">", "&gt;", 0);
    g_string_append_printf(out, "%s`%s`", before, escaped->str);
    g_string_free(escaped, TRUE);
    g_free(line);
}

static void append_link(GString *out, const char *text, const char *url)
{
    if (!url || !(g_str_has_prefix(url, "https://") || g_str_has_prefix(url, "http://")))
        return;
    g_string_append_uri_escaped(g_string_append(out, "\n<"), url, ":/?#=+,;%", FALSE);
    g_string_append_printf(out, "|%s>", text);
}

json_t *chat_message(const json_t *event)
{
    static const struct {
        const char *key, *before;
    } details[] = {{"verdict", "\nVerdict: "},
                   {"culprit", "\nCulprit: "},
                   {"commit", "\nCommit: "},
                   {"state", "\nState: "},
                   {"reason", "\nReason: "},
                   {"note", "\nNote: "},
                   {"by", "\nBy: "}};
    const json_t *cluster = json_object_get(event, "cluster"), *detail = json_object_get(event, "detail");
    char *kind = g_strdelimit(g_strdup(json_get_text(event, "kind", "event")), "-", ' ');
    GString *text = g_string_new(NULL);
    g_string_printf(text, "*%c%s*", g_ascii_toupper(*kind), kind + !!*kind);
    append_code(text, " in ", json_get_text(event, "project", NULL));
    append_code(text, ": ", json_get_text(cluster, "signature", NULL));
    append_code(text, "\nTest: ", json_get_text(cluster, "test", json_get_text(detail, "test", NULL)));
    for (size_t i = 0; i < G_N_ELEMENTS(details); i++)
        append_code(text, details[i].before, json_get_text(detail, details[i].key, NULL));
    JSON_EACH (owner, json_object_get(cluster, "owners"))
        append_code(text, owner_index ? " " : "\nOwners: ", json_string_value(owner));
    append_link(text, "The issue", json_get_text(json_object_get(cluster, "issue"), "url", NULL));
    append_link(text, "Its page", json_get_text(cluster, "page", NULL));
    json_t *message = json_pack("{s:o,s:b}", "text", json_text(text->str), "unfurl_links", false);
    g_string_free(text, TRUE);
    g_free(kind);
    return message;
}
