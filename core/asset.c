#include "core/asset.h"

#include <glib.h>
#include <string.h>

const struct asset *asset_find(const char *path)
{
    const struct asset *asset = asset_next(NULL, path);
    return asset && strcmp(asset->path, path) == 0 ? asset : NULL;
}

const struct asset *asset_next(const struct asset *previous, const char *prefix)
{
    for (const struct asset *asset = previous ? previous + 1 : assets; asset->path; asset++)
        if (g_str_has_prefix(asset->path, prefix))
            return asset;
    return NULL;
}
