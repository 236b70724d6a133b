#include "core/markdown.h"

#include <glib.h>
#include <string.h>

char *markdown_span(const char *text)
{
    size_t longest = 0;
    for (const char *c = text; (c = strchr(c, '`')); c += strspn(c, "`"))
        longest = MAX(longest, strspn(c, "`"));
    char *fence = g_strnfill(longest + 1, '`');
    const char *padding = longest || !*text ? " " : "";
    char *span = g_strconcat(fence, padding, text, padding, fence, NULL);
    g_free(fence);
    return g_strdelimit(span, "\r\n", ' ');
}
