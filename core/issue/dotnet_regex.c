/* The two differ in classes. .NET reads [a-z-[aeiou]] as a subtraction, and PCRE2 as something else. */
#include "core/issue/dotnet_regex.h"

#include <glib.h>

enum { MAX_SUBTRACTIONS = 16 };

/* Copies a character, or a backslash and the one after it. */
static const char *copy_one(GString *out, const char *at)
{
    int size = *at == '\\' && at[1] ? 2 : 1;
    g_string_append_len(out, at, size);
    return at + size;
}

/* at is the opening bracket. The result is what follows the class. */
static const char *copy_class(GString *out, const char *at, int depth)
{
    gssize start = (gssize)out->len;
    at = copy_one(out, at);
    if (*at == '^')
        at = copy_one(out, at);
    /* A closing bracket or a dash that comes first stands for itself. */
    for (const char *first = at; *at && (at == first || *at != ']');) {
        if (at == first || !g_str_has_prefix(at, "-[") || depth == MAX_SUBTRACTIONS) {
            at = copy_one(out, at);
            continue;
        }
        GString *guard = g_string_new("(?:(?!");
        at = copy_class(guard, at + 1, depth + 1);
        g_string_insert(out, start, g_string_append_c(guard, ')')->str);
        g_string_free(guard, TRUE);
        /* A subtraction must end its class. */
        g_string_append(out, *at == ']' ? "])" : "]");
        return at + (*at == ']');
    }
    return *at ? copy_one(out, at) : at;
}

char *dotnet_regex_translate(const char *pattern)
{
    GString *out = g_string_new(NULL);
    for (const char *at = pattern; *at;)
        at = *at == '[' ? copy_class(out, at, 0) : copy_one(out, at);
    return g_string_free(out, FALSE);
}
