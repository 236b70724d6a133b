/* Text in another encoding, as a stream of UTF-8. */
#pragma once

#include "core/report/stream.h"

/* NULL if head, the first chunk of a stream, needs no decoding. Reads on through head. */
struct stream *decoder_new(struct chunk *head);
void decoder_free(struct stream *stream);
