#include "worker/cache_dir.h"

#include <glib.h>

char *cache_dir_default(void)
{
    return g_build_filename(g_get_user_cache_dir(), "heisen", NULL);
}
