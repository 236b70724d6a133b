#include "daemon/common/config/secrets.h"

#include <string.h>

#include "core/signature/redact.h"

#define NAME_CHARS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-"

enum { LEAST_MIXED_BYTES = 6, LEAST_PLAIN_BYTES = 10 };

void secrets_init(struct secrets *secrets)
{
    *secrets =
        (struct secrets){g_ptr_array_new_with_free_func(g_free), g_ptr_array_new_with_free_func(g_free),
                         g_ptr_array_new_null_terminated(1, NULL, TRUE)};
}

void secrets_clear(struct secrets *secrets)
{
    g_ptr_array_unref(secrets->distinctive);
    g_ptr_array_unref(secrets->names);
    g_ptr_array_unref(secrets->values);
}

char *const *secrets_known(const struct secrets *secrets)
{
    return (char *const *)secrets->distinctive->pdata;
}

/* Whether the value can be masked wherever it turns up. That rules out a plain word, such as a test database's
 * password "postgres", and the path of a key. */
static bool is_distinctive(const char *value)
{
    bool mixed = strpbrk(value, G_CSET_DIGITS) && strpbrk(value, G_CSET_A_2_Z G_CSET_a_2_z);
    return strlen(value) >= (mixed ? LEAST_MIXED_BYTES : LEAST_PLAIN_BYTES) &&
           !g_regex_match_simple("^[.~]?/[a-z_.]+/", value, G_REGEX_RAW, 0);
}

static int longest_first(const void *a, const void *b)
{
    size_t first = strlen(*(char *const *)a), second = strlen(*(char *const *)b);
    return (first < second) - (first > second);
}

/* The variable that supplies value. A new value gets the wanted name, with a number if that name is taken. */
static const char *variable_of(struct secrets *secrets, const char *value, const char *wanted)
{
    guint index;
    if (g_ptr_array_find_with_equal_func(secrets->values, value, g_str_equal, &index))
        return secrets->names->pdata[index];
    char *name = g_strcanon(g_strdup(wanted), G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS, '_');
    for (int number = 2; g_ptr_array_find_with_equal_func(secrets->names, name, g_str_equal, NULL);
         number++) {
        char *numbered = g_strdup_printf("%.*s_%d", (int)strlen(wanted), name, number);
        g_free(name);
        name = numbered;
    }
    char *copy = g_strdup(value);
    g_ptr_array_add(secrets->values, copy);
    g_ptr_array_add(secrets->names, name);
    if (is_distinctive(value)) {
        g_ptr_array_add(secrets->distinctive, copy);
        g_ptr_array_sort(secrets->distinctive, longest_first);
    }
    return name;
}

/* The NAME of NAME=secret, or else HEISEN_SECRET. Free with g_free(). */
static char *wanted_name(const char *text, const char *secret)
{
    const char *end = secret - (secret > text && strchr("'\"", secret[-1]));
    if (end == text || *--end != '=')
        return g_strdup("HEISEN_SECRET");
    const char *start = end;
    while (start > text && strchr(NAME_CHARS ".", start[-1]))
        start--;
    bool is_variable = start < end && start + strspn(start, G_CSET_A_2_Z G_CSET_DIGITS "_") == end;
    return is_variable ? g_strndup(start, end - start) : g_strdup("HEISEN_SECRET");
}

/* Whether the span only says where a secret is, as $TOKEN, $(cat file) and {inherited} do. */
static bool is_reference(const char *text, struct span span)
{
    static const char anywhere[] =
        "^(\\*+$|\\$\\(|`|(?:\\{(inherited|checkout)|\\$\\{\\w+(:?\\?.*|:?-)?|\\$[A-Z_\\d]+)\\}?(/.*)?$)";
    char *value = g_strndup(span.start, span.end - span.start);
    bool may_expand = span.start == text || span.start[-1] != '\'';
    bool found = g_regex_match_simple(anywhere, value, G_REGEX_RAW, 0) ||
                 (may_expand && g_regex_match_simple("^\\$[a-z_]+$", value, G_REGEX_RAW, 0));
    g_free(value);
    return found;
}

/* The secrets in word. After something like "--password", all of it is one, even if it holds spaces or quotes. */
static GArray *find_in_word(const char *before, const char *word)
{
    GArray *spans = redact_find(word);
    if (!spans->len && *before) {
        char *whole = g_strconcat(before, word, NULL);
        const char *start = g_strdelimit(whole + strlen(before), " \t\r\n'\",;)]}\\`", '_');
        GArray *found = redact_find(whole);
        for (guint i = 0; i < found->len; i++) {
            struct span span = g_array_index(found, struct span, i);
            if (span.end > start)
                g_array_append_val(
                    spans, ((struct span){word + MAX(span.start - start, 0), word + (span.end - start)}));
        }
        g_array_unref(found);
        g_free(whole);
    }
    for (guint i = spans->len; i-- > 0;)
        if (is_reference(word, g_array_index(spans, struct span, i)))
            g_array_remove_index(spans, i);
    return spans;
}

static json_t *withhold_word(struct secrets *secrets, const char *before, const char *word)
{
    GArray *spans = find_in_word(before, word);
    GString *shown = g_string_new(NULL);
    const char *done = word;
    for (guint i = 0; i < spans->len; i++) {
        struct span span = g_array_index(spans, struct span, i);
        char *value = g_strndup(span.start, span.end - span.start), *wanted = wanted_name(word, span.start);
        g_string_append_len(shown, done, span.start - done);
        g_string_append_printf(shown, SECRET_PLACEHOLDER "%s}", variable_of(secrets, value, wanted));
        done = span.end;
        g_free(wanted);
        g_free(value);
    }
    json_t *result = json_text(g_string_append(shown, done)->str);
    g_string_free(shown, TRUE);
    g_array_unref(spans);
    return result;
}

/* A variable that holds a secret is withheld whole, so that the variable of the same name can supply it. */
static json_t *withhold_variable(struct secrets *secrets, const char *name, json_t *value)
{
    if (!json_is_string(value) || g_str_has_prefix(name, "HEISEN_MATCH_") ||
        g_str_has_prefix(name, "HEISEN_TEST"))
        return json_incref(value);
    char *before = g_strconcat(name, "=", NULL);
    const char *text = json_string_value(value);
    GArray *spans = strstr(text, SECRET_PLACEHOLDER) ? NULL : find_in_word(before, text);
    json_t *shown = json_incref(value);
    if (spans && spans->len) {
        json_decref(shown);
        shown = json_sprintf(SECRET_PLACEHOLDER "%s}", variable_of(secrets, text, name));
        json_decref(withhold_word(secrets, before, text));
    }
    if (spans)
        g_array_unref(spans);
    g_free(before);
    return shown;
}

static json_t *withhold_arguments(struct secrets *secrets, const json_t *words)
{
    json_t *shown = json_array();
    GString *before = g_string_new(NULL);
    JSON_EACH (word, words) {
        bool is_line = g_str_has_suffix(before->str, "sh -c ");
        json_array_append_new(shown,
                              withhold_word(secrets, is_line ? "" : before->str, json_string_value(word)));
        g_string_append_printf(before, "%s ", json_string_value(word));
    }
    g_string_free(before, TRUE);
    return shown;
}

static json_t *withhold(struct secrets *secrets, const char *key, json_t *json)
{
    static const char *const command_keys[] = {"repository", "build", "command",    "test", "argv",
                                               "neighbours", "list",  "list_tests", NULL};
    bool is_command = g_strv_contains(command_keys, key);
    if (is_command && json_is_string(json))
        return withhold_word(secrets, "", json_string_value(json));
    if (is_command && json_is_array(json))
        return withhold_arguments(secrets, json);
    if (strcmp(key, "match") == 0)
        return json_incref(json);
    json_t *shown = json_copy(json), *value;
    const char *name;
    json_object_foreach (json, name, value)
        json_object_set_new(shown, name,
                            (strcmp(key, "env") == 0 ? withhold_variable : withhold)(secrets, name, value));
    JSON_EACH (item, json)
        json_array_set_new(shown, item_index, withhold(secrets, "", item));
    return shown;
}

void secrets_find(struct secrets *secrets, const json_t *commands)
{
    json_decref(withhold(secrets, "", (json_t *)commands));
}

static void hide_values(GString *text, const void *context)
{
    const struct secrets *secrets = context;
    for (char *const *value = secrets_known(secrets); *value; value++) {
        guint index = 0;
        if (!strstr(text->str, *value) || !g_ptr_array_find(secrets->values, *value, &index))
            continue;
        char *placeholder = g_strconcat(SECRET_PLACEHOLDER, secrets->names->pdata[index], "}", NULL);
        g_string_replace(text, *value, placeholder, 0);
        g_free(placeholder);
    }
}

json_t *secrets_hide(const struct secrets *secrets, const json_t *json)
{
    return secrets->distinctive->len ? json_rewrite(json, hide_values, secrets) : json_incref((json_t *)json);
}

static void mask_values(GString *text, const void *secrets)
{
    redact_known(text, secrets_known(secrets));
}

json_t *secrets_mask(const struct secrets *secrets, const json_t *json)
{
    return secrets->distinctive->len ? json_rewrite(json, mask_values, secrets) : json_incref((json_t *)json);
}

json_t *secrets_withhold(const json_t *commands)
{
    struct secrets secrets;
    secrets_init(&secrets);
    json_t *named = withhold(&secrets, "", (json_t *)commands), *shown = secrets_hide(&secrets, named);
    json_decref(named);
    secrets_clear(&secrets);
    return shown;
}

static gboolean append_variable(const GMatchInfo *match, GString *text, void *unset)
{
    char *name = g_match_info_fetch(match, 1);
    const char *value = g_getenv(name);
    /* CI services give a job an empty value for a secret that it may not have. */
    if (value && *value && g_utf8_validate(value, -1, NULL))
        g_string_append(text, value);
    else if (!json_has_text(unset, name))
        json_array_append_new(unset, json_string(name));
    g_free(name);
    return FALSE;
}

static void fill_placeholders(GString *text, const void *unset)
{
    if (!strstr(text->str, SECRET_PLACEHOLDER))
        return;
    GRegex *placeholder = g_regex_new("\\Q" SECRET_PLACEHOLDER "\\E(\\w+)\\}", G_REGEX_RAW, 0, NULL);
    char *filled =
        g_regex_replace_eval(placeholder, text->str, -1, 0, 0, append_variable, (void *)unset, NULL);
    g_string_assign(text, filled);
    g_free(filled);
    g_regex_unref(placeholder);
}

int secrets_supply(json_t *commands, struct error *err)
{
    json_t *unset = json_array();
    json_object_update_new(commands, json_rewrite(commands, fill_placeholders, unset));
    char **names = json_to_strv(unset), *list = g_strjoinv(", ", names);
    int rc =
        *names ? error_set(
                     err, ERR_INPUT,
                     "the commands need a secret, which heisen does not hand out: set %s in the environment, "
                     "or give the test command, after --",
                     list)
               : 0;
    g_free(list);
    g_strfreev(names);
    json_decref(unset);
    return rc;
}
