#include "base/text_tree.h"

#include <string.h>

static int compare_texts(const void *a, const void *b, void *unused)
{
    return strcmp(a, b);
}

GTree *text_tree_new(GDestroyNotify free_key, GDestroyNotify free_value)
{
    return g_tree_new_full(compare_texts, NULL, free_key, free_value);
}
