#include "base/shell.h"

#include <string.h>

enum { FIRST_ARGUMENT = 4 }; /* sh -c LINE sh $1 */

struct filling {
    const struct job_test *test;
    const char *checkout;
    enum shell_style style;
};

static gboolean fill_one(const GMatchInfo *match, GString *text, void *data)
{
    const struct filling *filling = data;
    char *name = g_match_info_fetch(match, 1);
    const char *value = strcmp(name, "HEISEN_CHECKOUT") == 0 ? filling->checkout
                        : strcmp(name, "1") == 0
                            ? json_string_value(json_array_get(filling->test->argv, FIRST_ARGUMENT))
                            : json_get_text(filling->test->env, name, NULL);
    char *quoted = g_shell_quote(value ? value : "");
    if (filling->style == SHELL_QUOTED)
        g_string_append_printf(text, "\"%s\"", quoted);
    else if (value)
        g_string_append(text, value);
    g_free(quoted);
    g_free(name);
    return FALSE;
}

char *shell_fill(const char *line, const struct job_test *test, const char *checkout, enum shell_style style)
{
#define VARIABLE "\\$(\\d|\\w+)|\\$\\{(\\w+)\\}"
    /* To drop a quote, it is read as a variable with no name. */
    GRegex *regex = g_regex_new(style == SHELL_BARE ? "(?|" VARIABLE "|()[\"'])" : "(?|" VARIABLE ")",
                                G_REGEX_RAW, 0, NULL);
    char *filled =
        g_regex_replace_eval(regex, line, -1, 0, 0, fill_one, &(struct filling){test, checkout, style}, NULL);
    g_regex_unref(regex);
    return filled;
}
