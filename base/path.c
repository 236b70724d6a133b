#include "base/path.h"

#include <string.h>

const char *path_inside(const char *path, const char *top)
{
    size_t length = strcmp(top, "/") == 0 ? 0 : strlen(top);
    return strncmp(path, top, length) == 0 && (path[length] == '/' || !path[length]) ? path + length : NULL;
}
