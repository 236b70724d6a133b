#include "daemon/common/store/compress.h"

#include <zstd.h>

static void free_context(void *context)
{
    ZSTD_freeCCtx(context);
}

/* Each thread keeps a context, since making one costs as much as compressing an excerpt. */
static ZSTD_CCtx *thread_context(void)
{
    static GPrivate context = G_PRIVATE_INIT(free_context);
    if (!g_private_get(&context))
        g_private_set(&context, ZSTD_createCCtx());
    return g_private_get(&context);
}

GBytes *compress_bytes(const void *data, size_t size)
{
    size_t room = ZSTD_compressBound(size);
    void *packed = g_malloc(room);
    size_t used = ZSTD_compressCCtx(thread_context(), packed, room, data, size, 1);
    g_assert(!ZSTD_isError(used));
    return g_bytes_new_take(g_realloc(packed, used), used);
}

GBytes *decompress_bytes(const void *data, size_t size, size_t limit)
{
    /* The codes for "unknown" and "not a frame" are above any limit. */
    unsigned long long length = ZSTD_getFrameContentSize(data, size);
    if (length > limit)
        return NULL;
    void *content = g_malloc(length);
    if (ZSTD_decompress(content, length, data, size) == length)
        return g_bytes_new_take(content, length);
    g_free(content);
    return NULL;
}
