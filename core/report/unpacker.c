#include "core/report/unpacker.h"

#include <archive.h>
#include <archive_entry.h>
#include <string.h>

enum { FREE_EXPANSION_BYTES = 256 << 20, MAX_EXPANSION_RATIO = 400 };

enum packing packing_of(const struct chunk *head)
{
    static const struct {
        size_t offset, size;
        const char *bytes;
        enum packing packing;
    } magics[] = {
        {0, 3, "\x1f\x8b\x08", PACKING_COMPRESSED},
        {0, 4, "\x28\xb5\x2f\xfd", PACKING_COMPRESSED},
        {0, 4, "\x50\x2a\x4d\x18", PACKING_COMPRESSED}, /* a skippable zstd frame */
        {0, 4, "PK\3\4", PACKING_ARCHIVE},
        {0, 4, "PK\5\6", PACKING_ARCHIVE},
        {257, 6, "ustar\0", PACKING_ARCHIVE},
        {257, 8, "ustar  \0", PACKING_ARCHIVE},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(magics); i++)
        if (head->size >= magics[i].offset + magics[i].size &&
            memcmp(head->bytes + magics[i].offset, magics[i].bytes, magics[i].size) == 0)
            return magics[i].packing;
    return PACKING_NONE;
}

static int refuse(struct unpacker *unpacker, struct error *err)
{
    const char *cause = archive_error_string(unpacker->archive);
    if (!unpacker->source_error.code)
        return error_set(err, ERR_INPUT, "cannot unpack: %s", cause ? cause : "damaged or truncated data");
    *err = unpacker->source_error;
    return -1;
}

static la_ssize_t read_source(struct archive *archive, void *data, const void **bytes)
{
    struct unpacker *unpacker = data;
    if (unpacker->started && chunk_next(unpacker->source, &unpacker->source_error) < 0)
        return -1;
    unpacker->started = true;
    *bytes = unpacker->source->bytes;
    return (la_ssize_t)unpacker->source->size;
}

static ssize_t read_member(struct stream *stream, char *buffer, size_t size, struct error *err)
{
    struct unpacker *unpacker = (struct unpacker *)stream;
    ssize_t count = archive_read_data(unpacker->archive, buffer, size);
    if (count < 0)
        return refuse(unpacker, err);
    *unpacker->expanded_bytes += count;
    if (*unpacker->expanded_bytes > FREE_EXPANSION_BYTES + MAX_EXPANSION_RATIO * unpacker->file->size)
        return error_set(err, ERR_TOO_LARGE, "expands to more than %d times its size, like an archive bomb",
                         MAX_EXPANSION_RATIO);
    return count;
}

int unpacker_open(struct unpacker *unpacker, struct chunk *head, const struct file_stream *file,
                  int64_t *expanded_bytes, struct error *err)
{
    struct archive *archive = archive_read_new();
    *unpacker = (struct unpacker){.member = {read_member},
                                  .archive = archive,
                                  .source = head,
                                  .file = file,
                                  .expanded_bytes = expanded_bytes};
    /* A compressed tar is two layers, so that every byte that comes out passes read_member(). */
    if (packing_of(head) == PACKING_COMPRESSED) {
        archive_read_support_filter_gzip(archive);
        archive_read_support_filter_zstd(archive);
        archive_read_support_format_raw(archive);
        archive_read_support_format_empty(archive);
    } else {
        archive_read_support_format_tar(archive);
        archive_read_support_format_zip_streamable(archive);
    }
    if (archive_read_open(archive, unpacker, NULL, read_source, NULL) < ARCHIVE_WARN)
        return refuse(unpacker, err);
    return 0;
}

int unpacker_next(struct unpacker *unpacker, struct error *err)
{
    struct archive_entry *entry;
    int rc = archive_read_next_header(unpacker->archive, &entry);
    if (rc == ARCHIVE_EOF)
        return 0;
    if (rc != ARCHIVE_OK && rc != ARCHIVE_WARN)
        return refuse(unpacker, err);
    const char *name = archive_entry_pathname(entry);
    unpacker->name = name ? name : "a member";
    return 1;
}

void unpacker_close(struct unpacker *unpacker)
{
    archive_read_free(unpacker->archive);
}
