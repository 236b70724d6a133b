#include "daemon/reports/uploads.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/protocol.h"
#include "base/random.h"
#include "daemon/store/compress.h"

enum { NAME_DIGITS = 32, ABANDONED_AFTER_S = 3600 };
static const int64_t MAX_UPLOAD_BYTES = INT64_C(16) << 30;

static int path_of(char **path, struct store *store, const char *name, struct error *err)
{
    if (strlen(name) != NAME_DIGITS || strspn(name, "0123456789abcdef") != NAME_DIGITS)
        return error_set(err, ERR_INPUT, "an upload's name is %d hex digits", NAME_DIGITS);
    char *folder = store_side_path(store, "uploads");
    int rc = g_mkdir_with_parents(folder, 0700) < 0 ? error_from_errno(err, "cannot create %s", folder) : 0;
    if (rc == 0)
        *path = g_build_filename(folder, name, NULL);
    g_free(folder);
    return rc;
}

static int write_part(struct store *store, const char *name, int64_t offset, const void *data, size_t size,
                      struct error *err)
{
    char *path;
    if (offset > MAX_UPLOAD_BYTES - (int64_t)size)
        return error_set(err, ERR_TOO_LARGE, "an upload can be at most %" PRId64 " GiB",
                         MAX_UPLOAD_BYTES >> 30);
    if (path_of(&path, store, name, err) < 0)
        return -1;
    struct stat status;
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    int rc = fd < 0 || fstat(fd, &status) < 0 ? error_from_errno(err, "cannot open %s", path) : 0;
    if (rc == 0 && offset > status.st_size)
        rc = error_set(err, ERR_CONFLICT, "the upload has only %" PRId64 " bytes so far",
                       (int64_t)status.st_size);
    else if (rc == 0 && pwrite(fd, data, size, offset) != (ssize_t)size)
        rc = error_set(err, ERR_TRANSIENT, "cannot write %s; is the disk full?", path);
    if (fd >= 0)
        close(fd);
    g_free(path);
    return rc;
}

int upload_put_part(struct store *store, const char *name, int64_t offset, FILE *part, struct error *err)
{
    char *frame = g_malloc(PROTOCOL_MAX_BODY_BYTES);
    size_t size = part ? fread(frame, 1, PROTOCOL_MAX_BODY_BYTES, part) : 0;
    GBytes *content = decompress_bytes(frame, size, PROTOCOL_PART_BYTES);
    g_free(frame);
    if (!content)
        return error_set(err, ERR_INPUT, "a part is one zstd frame that states a size of at most %d MiB",
                         PROTOCOL_PART_BYTES >> 20);
    int rc = write_part(store, name, offset, g_bytes_get_data(content, NULL), g_bytes_get_size(content), err);
    g_bytes_unref(content);
    return rc;
}

int upload_put_whole(char **name, struct store *store, FILE *file, struct error *err)
{
    char *chosen = random_hex(NAME_DIGITS / 2);
    char *block = g_malloc(PROTOCOL_PART_BYTES);
    int rc = 0;
    size_t size = PROTOCOL_PART_BYTES;
    for (int64_t offset = 0; rc == 0 && size == PROTOCOL_PART_BYTES; offset += (int64_t)size) {
        size = file ? fread(block, 1, PROTOCOL_PART_BYTES, file) : 0;
        rc = file && ferror(file) ? error_from_errno(err, "cannot read the file")
                                  : write_part(store, chosen, offset, block, size, err);
    }
    g_free(block);
    if (rc == 0)
        *name = g_steal_pointer(&chosen);
    g_free(chosen);
    return rc;
}

int upload_path(char **path, struct store *store, const char *name, struct error *err)
{
    if (path_of(path, store, name, err) < 0)
        return -1;
    if (g_file_test(*path, G_FILE_TEST_EXISTS))
        return 0;
    g_clear_pointer(path, g_free);
    return error_set(err, ERR_NOT_FOUND, "there is no upload %s; send its parts again", name);
}

void upload_sweep(struct store *store)
{
    char *folder = store_side_path(store, "uploads");
    GDir *uploads = g_dir_open(folder, 0, NULL);
    for (const char *name; uploads && (name = g_dir_read_name(uploads));) {
        char *path = g_build_filename(folder, name, NULL);
        struct stat status;
        if (stat(path, &status) == 0 && status.st_mtime < time(NULL) - ABANDONED_AFTER_S)
            unlink(path);
        g_free(path);
    }
    if (uploads)
        g_dir_close(uploads);
    g_free(folder);
}
