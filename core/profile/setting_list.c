#include "core/profile/setting_list.h"

#include <string.h>

#include "core/profile/setting.h"
#include "core/signature/redact.h"

#define START "(?:--?[A-Za-z]|(?:" SETTING_BUILD "|" SETTING_HOST ")?[A-Za-z_]\\w*=)"

enum { MAX_LIST_BYTES = 4096 };

int setting_list_parse(json_t **out, const char *text, struct error *err)
{
    if (strlen(text) > MAX_LIST_BYTES)
        return error_set(err, ERR_USAGE, "longer than %d bytes", MAX_LIST_BYTES);
    if (!g_regex_match_simple("\\A\\s*(?=" START ")[^\\x00-\\x08\\x0E-\\x1F\\x7F]*\\z", text, 0, 0))
        return error_set(err, ERR_USAGE, "expected settings such as DOTNET_JitStress=2 or -Xcomp");
    char *masked = redact_secrets(text);
    char **settings = g_regex_split_simple("\\s+(?=" START ")", g_strstrip(masked), 0, 0);
    *out = json_from_strv((const char *const *)settings);
    g_strfreev(settings);
    g_free(masked);
    return 0;
}
