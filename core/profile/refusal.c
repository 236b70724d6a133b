#include "core/profile/refusal.h"

#include <glib.h>
#include <string.h>

#include "core/profile/setting.h"

/* A phrase speaks of the names within this distance. */
enum { NEAR_BYTES = 100, SHORTEST_NAME = 3 };

/* "Invalid argument" by itself is the text of EINVAL. */
static const char PHRASES[] =
    "(?i)\\b(?:(?:bad|unknown|unrecogni[sz]ed|illegal|invalid|unsupported|unexpected|no such|improperly specified)"
    " (?:[\\w-]+ ){0,2}(?:options?|flags?|switch|setting|value(?= (?:\\S+ )?for)|arguments?(?=:? ['\"`-]))\\b"
    "|(?:option|flag) (?:\\S+ )?(?:is )?(?:unrecogni[sz]ed|not (?:supported|recogni[sz]ed|allowed))"
    "|is not allowed in|provided but not defined|must be enabled via|is available only in"
    "|invalid [a-z ]{1,40}(?=: -)"
    "|(?-i:(?<=[A-Z_]{3}: ))(?:unknown|invalid))";

static bool is_word_part(char c)
{
    return g_ascii_isalnum(c) || c == '_' || c == '-';
}

static bool has_word(const char *text, const char *word, bool quoted)
{
    for (const char *at = text; *word && (at = strstr(at, word)); at++) {
        char before = at > text ? at[-1] : ' ';
        if (!is_word_part(at[strlen(word)]) &&
            (quoted ? strchr("'\"`", before) != NULL : !is_word_part(before)))
            return true;
    }
    return false;
}

/* As it was given, or by a part of it in quotes: java says 'Foo' for -XX:+Foo. */
static bool names(const char *text, const char *setting)
{
    if (g_str_has_prefix(setting, SETTING_BUILD) || g_str_has_prefix(setting, SETTING_HOST))
        return false;
    char *name = g_strndup(setting, strcspn(setting, "="));
    char **parts = g_strsplit_set(setting, "=:,+ ", -1);
    bool found = has_word(text, name, false);
    for (char **part = parts; *part && !found; part++) {
        const char *bare = *part + strspn(*part, "-");
        found = g_ascii_isalpha(*bare) && strlen(bare) >= SHORTEST_NAME &&
                (has_word(text, bare, true) || (bare > *part && has_word(text, *part, false)));
    }
    g_strfreev(parts);
    g_free(name);
    return found;
}

/* The part of the match's line that is near it. Free with g_free(). */
static char *text_around(const GMatchInfo *match)
{
    const char *output = g_match_info_get_string(match);
    int from, to;
    g_match_info_fetch_pos(match, 0, &from, &to);
    for (int most = MAX(0, from - NEAR_BYTES); from > most && output[from - 1] != '\n';)
        from--;
    for (int most = to + NEAR_BYTES; to < most && output[to] && output[to] != '\n';)
        to++;
    return g_strstrip(g_utf8_make_valid(output + from, to - from));
}

static bool names_any(const char *text, const json_t *settings)
{
    JSON_EACH (setting, settings)
        if (names(text, json_string_value(setting)))
            return true;
    return false;
}

/* A runtime that only warns goes on to run the test. */
static bool is_warning(const char *text)
{
    return g_regex_match_simple("(?i)\\b(warn(ing)?|ignor(ing|ed))\\b(?![=-])", text, 0, 0);
}

/* With settings, the text must also name one of those. */
static char *find_line(const char *output, const char *pattern, const json_t *settings)
{
    GRegex *regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    GMatchInfo *match = NULL;
    char *line = NULL;
    for (bool more = regex && g_regex_match(regex, output, 0, &match); more && !line;
         more = g_match_info_next(match, NULL)) {
        line = text_around(match);
        if (settings && (!names_any(line, settings) || is_warning(line)))
            g_clear_pointer(&line, g_free);
    }
    g_match_info_free(match);
    g_clear_pointer(&regex, g_regex_unref);
    return line;
}

char *refusal_find(const char *output, bool crashed, const json_t *settings, const json_t *stored_runtime)
{
    struct runtime runtime = {0};
    record_decode(&runtime, runtime_fields, stored_runtime);
    if (!json_array_size(settings))
        return NULL;
    json_t *given = json_copy((json_t *)settings);
    json_array_extend(given, runtime.first);
    char *line = crashed ? NULL : find_line(output, PHRASES, given);
    JSON_EACH (pattern, runtime.refusals)
        line = line ? line : find_line(output, json_string_value(pattern), NULL);
    json_decref(given);
    return line;
}
