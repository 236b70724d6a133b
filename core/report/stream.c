#include "core/report/stream.h"

#include <inttypes.h>
#include <xxhash.h>
/* Replaces the XXH3 calls with ones that choose the widest vectors that the processor has. */
#if defined(__x86_64__) && __has_include(<xxh_x86dispatch.h>)
#include <xxh_x86dispatch.h>
#endif

int chunk_next(struct chunk *chunk, struct error *err)
{
    ssize_t count = 1;
    for (chunk->size = 0; count > 0 && chunk->size < STREAM_CHUNK_BYTES; chunk->size += count) {
        count = chunk->stream->read(chunk->stream, chunk->bytes + chunk->size,
                                    STREAM_CHUNK_BYTES - chunk->size, err);
        if (count < 0)
            return -1;
    }
    return 0;
}

void digest_init(struct digest *digest)
{
    digest->state = XXH3_createState();
    XXH3_128bits_reset(digest->state);
}

void digest_add(struct digest *digest, const char *bytes, size_t size)
{
    XXH3_128bits_update(digest->state, bytes, size);
}

void digest_text(char out[static 33], const struct digest *digest)
{
    XXH128_hash_t hash = XXH3_128bits_digest(digest->state);
    g_snprintf(out, 33, "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
}

void digest_clear(struct digest *digest)
{
    XXH3_freeState(digest->state);
}

static ssize_t read_file(struct stream *stream, char *buffer, size_t size, struct error *err)
{
    struct file_stream *self = (struct file_stream *)stream;
    size_t count = feof(self->file) ? 0 : fread(buffer, 1, size, self->file);
    if (ferror(self->file))
        return error_from_errno(err, "cannot read");
    digest_add(&self->digest, buffer, count);
    self->size += (int64_t)count;
    return (ssize_t)count;
}

void file_stream_init(struct file_stream *stream, FILE *file)
{
    *stream = (struct file_stream){{read_file}, file};
    digest_init(&stream->digest);
}

void file_stream_clear(struct file_stream *stream)
{
    digest_clear(&stream->digest);
}
