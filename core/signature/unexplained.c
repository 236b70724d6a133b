#include "core/signature/unexplained.h"

enum { MAX_LISTED = 20 };

static void unexplained_free(void *data)
{
    struct unexplained *unexplained = data;
    g_free(unexplained->text);
    g_free(unexplained->reason);
    g_free(unexplained);
}

GPtrArray *unexplained_list_new(void)
{
    return g_ptr_array_new_with_free_func(unexplained_free);
}

bool unexplained_is_full(const GPtrArray *list)
{
    return list->len >= MAX_LISTED;
}

void unexplained_add(GPtrArray *list, const char *text, const char *reason, ...)
{
    if (unexplained_is_full(list))
        return;
    va_list arguments;
    va_start(arguments, reason);
    struct unexplained added = {g_utf8_make_valid(text, -1), g_strdup_vprintf(reason, arguments)};
    va_end(arguments);
    g_ptr_array_add(list, g_memdup2(&added, sizeof added));
}
