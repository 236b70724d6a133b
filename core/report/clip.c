#include "core/report/clip.h"

#include <string.h>

void clip_append(struct clip *clip, const char *text, size_t size)
{
    GString *all = clip->text = clip->text ? clip->text : g_string_new(NULL);
    g_string_append_len(all, text, (gssize)size);
    for (char *end = all->str + all->len, *nul = end - size; (nul = memchr(nul, '\0', end - nul));)
        *nul = ' ';
    if (all->len > 3 * CLIP_END_BYTES) {
        g_string_erase(all, CLIP_END_BYTES, (gssize)all->len - 2 * CLIP_END_BYTES);
        all->str[CLIP_END_BYTES] = '\n';
    }
}

void clip_take(struct clip *clip, struct clip *other)
{
    clip_append(clip, clip_text(other), clip_size(other));
    clip_clear(other);
}

const char *clip_text(const struct clip *clip)
{
    return clip->text ? clip->text->str : "";
}

size_t clip_size(const struct clip *clip)
{
    return clip->text ? clip->text->len : 0;
}

void clip_clear(struct clip *clip)
{
    if (clip->text)
        g_string_free(g_steal_pointer(&clip->text), TRUE);
}
