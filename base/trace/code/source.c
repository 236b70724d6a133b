#include "base/trace/code/source.h"

#include <glib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/trace/code/origin.h"

enum { MAX_LINE_BYTES = 200 };

/* A link must not lead to a file outside the checkout, whose text would then be published. */
static char *inside(const char *path, const char *checkout)
{
    char *real = realpath(path, NULL), *found = NULL;
    size_t size = strlen(checkout);
    if (real && g_str_has_prefix(real, checkout) && real[size] == '/' &&
        g_file_test(real, G_FILE_TEST_IS_REGULAR))
        found = g_strdup(real + size + 1);
    free(real);
    return found;
}

char *source_find(const char *built_as, const char *checkout)
{
    char *found = inside(built_as, checkout);
    if (found || origin_is_library_source(built_as))
        return found;
    /* It was built in another folder, or the build hid the folder's name. */
    for (const char *rest = built_as; rest && *rest && !found; rest = strchr(rest + 1, '/')) {
        char *path = g_build_filename(checkout, rest, NULL);
        found = inside(path, checkout);
        g_free(path);
    }
    return found;
}

char *source_line(const char *checkout, const char *path, uint32_t line)
{
    char *whole = g_build_filename(checkout, path, NULL), text[MAX_LINE_BYTES + 1];
    FILE *file = fopen(whole, "re");
    g_free(whole);
    if (!file)
        return NULL;
    for (int c; line > 1 && (c = getc_unlocked(file)) != EOF;)
        line -= c == '\n';
    char *found = fgets(text, sizeof text, file) ? g_utf8_make_valid(g_strstrip(text), -1) : NULL;
    fclose(file);
    return found;
}
