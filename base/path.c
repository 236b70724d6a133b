#include "base/path.h"

#include <glib.h>
#include <string.h>

const char *path_inside(const char *path, const char *top)
{
    size_t length = strcmp(top, "/") == 0 ? 0 : strlen(top);
    return strncmp(path, top, length) == 0 && (path[length] == '/' || !path[length]) ? path + length : NULL;
}

char *cache_dir_default(void)
{
    return g_build_filename(g_get_user_cache_dir(), "heisen", NULL);
}
