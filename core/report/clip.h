/* The start and the end of a text of any length. All zeros is an empty one. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum { CLIP_END_BYTES = 512 << 10 }; /* kept at least, from each end */

struct clip {
    GString *text;
};

void clip_append(struct clip *clip, const char *text, size_t size);
/* Appends other, and empties it. */
void clip_take(struct clip *clip, struct clip *other);
const char *clip_text(const struct clip *clip);
size_t clip_size(const struct clip *clip);
void clip_clear(struct clip *clip);
