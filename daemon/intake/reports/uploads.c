#include "daemon/intake/reports/uploads.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/protocol.h"
#include "base/random.h"
#include "daemon/common/store/compress.h"

#define UPLOADS "uploads"
#define RECEIPTS "receipts"

enum { NAME_DIGITS = 32, ABANDONED_AFTER_S = 3600, RESERVE_FRACTION = 10, MAX_RESERVE_BYTES = 1 << 30 };
static const int64_t MAX_UPLOAD_BYTES = INT64_C(16) << 30;

/* A disk without space or quota may have some later. */
static int fail_for_now(struct error *err, const char *path)
{
    return error_set(err, ERR_TRANSIENT, "cannot write %s: %s", path, g_strerror(errno));
}

static int path_in(char **path, struct store *store, const char *kind, const char *name, struct error *err)
{
    if (strlen(name) != NAME_DIGITS || strspn(name, "0123456789abcdef") != NAME_DIGITS)
        return error_set(err, ERR_INPUT, "an upload's name is %d hex digits", NAME_DIGITS);
    char *folder = store_side_path(store, kind);
    int rc = g_mkdir_with_parents(folder, 0700) < 0 ? fail_for_now(err, folder) : 0;
    if (rc == 0)
        *path = g_build_filename(folder, name, NULL);
    g_free(folder);
    return rc;
}

/* A small part can unpack to a large one, and must not fill the disk that the database is on. */
static bool disk_has_room(int fd, size_t size)
{
    struct statvfs disk;
    if (fstatvfs(fd, &disk) < 0 || !disk.f_blocks)
        return true;
    uint64_t reserve = MIN(MAX_RESERVE_BYTES, disk.f_blocks * disk.f_frsize / RESERVE_FRACTION);
    return disk.f_bavail * disk.f_frsize >= reserve + size;
}

/* Without the sync, a power cut could leave a shorter file, which would then be taken for the whole. */
static int write_at(int fd, const char *path, int64_t offset, const void *data, size_t size,
                    struct error *err)
{
    struct stat status;
    if (fstat(fd, &status) < 0)
        return fail_for_now(err, path);
    if (offset > status.st_size)
        return error_set(err, ERR_CONFLICT, "the upload has only %" PRId64 " bytes so far",
                         (int64_t)status.st_size);
    errno = ENOSPC; /* a short write does not set it */
    if (!disk_has_room(fd, size) || pwrite(fd, data, size, offset) != (ssize_t)size || fdatasync(fd) < 0)
        return fail_for_now(err, path);
    return 0;
}

static int write_part(struct store *store, const char *name, int64_t offset, const void *data, size_t size,
                      struct error *err)
{
    char *path;
    if (offset > MAX_UPLOAD_BYTES - (int64_t)size)
        return error_set(err, ERR_TOO_LARGE, "an upload can be at most %" PRId64 " GiB",
                         MAX_UPLOAD_BYTES >> 30);
    if (path_in(&path, store, UPLOADS, name, err) < 0)
        return -1;
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    int rc = fd < 0 ? fail_for_now(err, path) : write_at(fd, path, offset, data, size, err);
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
    if (path_in(path, store, UPLOADS, name, err) < 0)
        return -1;
    if (g_file_test(*path, G_FILE_TEST_EXISTS))
        return 0;
    g_clear_pointer(path, g_free);
    return error_set(err, ERR_NOT_FOUND, "there is no upload %s; send its parts again", name);
}

/* A receipt is for one call, which names the upload. */
static int receipt_path(char **path, struct store *store, const json_t *call, struct error *err)
{
    char *name = json_digest(call);
    int rc = path_in(path, store, RECEIPTS, name, err);
    g_free(name);
    return rc;
}

int upload_keep_receipt(struct store *store, const json_t *call, const json_t *reply, struct error *err)
{
    char *path;
    if (receipt_path(&path, store, call, err) < 0)
        return -1;
    char *text = json_dumps(reply, JSON_COMPACT);
    GError *cause = NULL;
    int rc =
        g_file_set_contents_full(path, text ? text : "{}", -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, &cause)
            ? 0
            : error_from_glib(err, ERR_TRANSIENT, cause);
    g_free(text);
    g_free(path);
    return rc;
}

json_t *upload_find_receipt(struct store *store, const json_t *call)
{
    char *path;
    struct error ignored;
    if (receipt_path(&path, store, call, &ignored) < 0)
        return NULL;
    json_t *reply = json_load_file(path, JSON_ALLOW_NUL, NULL);
    g_free(path);
    return reply;
}

static void sweep(struct store *store, const char *kind)
{
    char *folder = store_side_path(store, kind);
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

void upload_sweep(struct store *store)
{
    sweep(store, UPLOADS);
    sweep(store, RECEIPTS);
}
