#include "core/issue/known.h"

#include <string.h>

#include "core/issue/known_matcher.h"

enum { MAX_PARTS = 64 };

/* People leave trailing commas, as the format's own examples do. */
static json_t *parse_leniently(const char *text, size_t size)
{
    GString *strict = g_string_new(NULL);
    bool quoted = false;
    for (size_t i = 0; i < size; i++) {
        if (quoted && text[i] == '\\' && i + 1 < size)
            g_string_append_c(strict, text[i++]);
        else if (text[i] == '"')
            quoted = !quoted;
        else if (!quoted && text[i] == ',' && strchr("]}", text[i + 1 + strspn(text + i + 1, " \t\r\n")]))
            continue;
        g_string_append_c(strict, text[i]);
    }
    json_t *value = json_loads(strict->str, JSON_DISABLE_EOF_CHECK, NULL);
    g_string_free(strict, TRUE);
    return value;
}

static json_t *member(json_t *object, const char *name)
{
    const char *key;
    json_t *value, *found = NULL;
    json_object_foreach (object, key, value)
        if (g_ascii_strcasecmp(key, name) == 0)
            found = value;
    return found;
}

static json_t *parts_of(json_t *value)
{
    json_t *given = json_is_array(value) ? json_incref(value) : json_pack("[O*]", value),
           *parts = json_array();
    JSON_EACH (part, given)
        if (json_string_length(part))
            json_array_append(parts, part);
    json_decref(given);
    return parts;
}

static json_t *rule_of(json_t *block)
{
    json_t *parts = parts_of(member(block, "ErrorPattern"));
    bool regex = json_array_size(parts);
    if (!regex) {
        json_decref(parts);
        parts = parts_of(member(block, "ErrorMessage"));
    }
    json_t *rule = json_array_size(parts)
                       ? json_pack("{s:O,s:b,s:b}", "parts", parts, "regex", regex, "exclude_console_log",
                                   json_is_true(member(block, "ExcludeConsoleLog")))
                       : NULL;
    json_decref(parts);
    return rule;
}

/* Of the last fenced block that holds one. */
static json_t *find_rule(const char *body)
{
    enum { MAX_BLOCKS = 100 };
    json_t *rule = NULL;
    int blocks = 0;
    for (const char *at = body; blocks < MAX_BLOCKS && (at = strstr(at, "```"));) {
        at += strspn(at, "`");
        at += g_str_has_prefix(at, "json") ? strlen("json") : 0;
        at += strspn(at, " \t\r\n");
        if (*at != '{')
            continue;
        blocks++;
        json_t *block = parse_leniently(at, strlen(at)), *found = rule_of(block);
        if (found) {
            json_decref(rule);
            rule = found;
        }
        json_decref(block);
    }
    return rule;
}

int known_parse(json_t **rule, const char *body, struct error *err)
{
    json_t *found = find_rule(body);
    struct known_matcher *matcher = NULL;
    int rc;
    if (!found)
        rc = error_set(err, ERR_INPUT, "it has no valid JSON block with an ErrorMessage or an ErrorPattern");
    else if (json_array_size(json_object_get(found, "parts")) > MAX_PARTS)
        rc = error_set(err, ERR_TOO_LARGE, "its rule has more than %d parts", MAX_PARTS);
    else if ((rc = known_matcher_new(&matcher, found, err)) == 0)
        *rule = json_incref(found);
    known_matcher_free(matcher);
    json_decref(found);
    return rc;
}

void known_append_block(GString *body, const json_t *rule)
{
    json_t *parts = json_object_get(rule, "parts");
    json_t *block =
        json_pack("{s:O,s:s,s:b,s:b}", "ErrorMessage",
                  json_array_size(parts) == 1 ? json_array_get(parts, 0) : parts, "ErrorPattern", "",
                  "BuildRetry", false, "ExcludeConsoleLog", json_get_bool(rule, "exclude_console_log"));
    char *dumped = json_dumps(block, JSON_INDENT(2));
    GString *text = g_string_new(dumped);
    g_string_replace(text, "`", "\\u0060", 0);
    g_string_replace(text, "<!--", "\\u003C!--", 0);
    g_string_append_printf(body, "```json\n%s\n```\n", text->str);
    g_string_free(text, TRUE);
    g_free(dumped);
    json_decref(block);
}
