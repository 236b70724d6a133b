#include "worker/task/pack.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/files/tree.h"

enum { BLOCK_BYTES = 64 << 10 };

static int report(struct archive *archive, struct error *err)
{
    const char *cause = archive_error_string(archive);
    return error_set(err, ERR_INTERNAL, "%s", cause ? cause : "the archive is damaged");
}

static int check_cancel(const atomic_bool *cancel, struct error *err)
{
    return *cancel ? error_set(err, ERR_TRANSIENT, "stopped") : 0;
}

static int pack_contents(struct archive *archive, const char *path, const atomic_bool *cancel,
                         struct error *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC), rc = 0;
    if (fd < 0)
        return error_from_errno(err, "cannot read %s", path);
    char block[BLOCK_BYTES];
    for (ssize_t size; rc == 0 && (size = read(fd, block, sizeof block)) != 0;)
        rc = size < 0 ? error_from_errno(err, "cannot read %s", path)
             : archive_write_data(archive, block, (size_t)size) < 0 ? report(archive, err)
                                                                    : check_cancel(cancel, err);
    close(fd);
    return rc;
}

static int pack_one(struct archive *archive, const char *path, const char *name, const atomic_bool *cancel,
                    struct error *err)
{
    struct stat status;
    if (lstat(path, &status) < 0)
        return error_from_errno(err, "cannot read %s", path);
    if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode) && !S_ISLNK(status.st_mode))
        return 0;
    char *target = S_ISLNK(status.st_mode) ? g_file_read_link(path, NULL) : NULL;
    struct archive_entry *entry = archive_entry_new();
    archive_entry_copy_pathname(entry, name);
    archive_entry_copy_symlink(entry, target);
    archive_entry_set_mode(entry, status.st_mode);
    archive_entry_set_size(entry, S_ISREG(status.st_mode) ? status.st_size : 0);
    archive_entry_set_mtime(entry, status.st_mtime, 0);
    int rc = archive_write_header(archive, entry) < ARCHIVE_WARN ? report(archive, err) : 0;
    archive_entry_free(entry);
    g_free(target);
    return rc == 0 && S_ISREG(status.st_mode) ? pack_contents(archive, path, cancel, err) : rc;
}

int pack_write(int fd, const char *root, const GPtrArray *paths, const atomic_bool *cancel, struct error *err)
{
    struct archive *archive = archive_write_new();
    archive_write_set_format_gnutar(archive); /* which takes names as bytes, whatever the locale */
    archive_write_add_filter_zstd(archive);
    int rc = archive_write_open_fd(archive, fd) == ARCHIVE_OK ? 0 : report(archive, err);
    for (unsigned i = 0; rc == 0 && i < paths->len; i++) {
        char *path = g_build_filename(root, paths->pdata[i], NULL);
        rc = pack_one(archive, path, paths->pdata[i], cancel, err);
        g_free(path);
    }
    if (rc == 0 && archive_write_close(archive) != ARCHIVE_OK)
        rc = report(archive, err);
    archive_write_free(archive);
    return rc;
}

static int extract_file(struct archive *archive, struct archive_entry *entry, const char *root,
                        const atomic_bool *cancel, struct error *err)
{
    const char *name = archive_entry_pathname(entry);
    int fd, rc = 0;
    if (tree_create(&fd, root, name, archive_entry_mode(entry), err) < 0)
        return -1;
    char block[BLOCK_BYTES];
    for (ssize_t size; rc == 0 && (size = archive_read_data(archive, block, sizeof block)) != 0;)
        rc = size < 0                                              ? report(archive, err)
             : tree_append(fd, block, (size_t)size, name, err) < 0 ? -1
                                                                   : check_cancel(cancel, err);
    struct timespec modified = {archive_entry_mtime(entry)};
    futimens(fd, (struct timespec[]){modified, modified});
    close(fd);
    return rc;
}

/* Not archive_write_disk, which changes the umask and the current folder under the other threads. */
static int extract_one(struct archive *archive, struct archive_entry *entry, const char *root,
                       const atomic_bool *cancel, struct error *err)
{
    const char *name = archive_entry_pathname(entry), *target = archive_entry_symlink(entry);
    mode_t mode = archive_entry_mode(entry);
    if (name && S_ISREG(mode) && !archive_entry_hardlink(entry))
        return extract_file(archive, entry, root, cancel, err);
    if (name && (S_ISDIR(mode) || (S_ISLNK(mode) && target)))
        return tree_write(root, name, mode, target, 0, err);
    return error_set(err, ERR_INPUT, "the archive holds something other than files, folders and links");
}

int pack_extract(int fd, const char *root, int64_t max_bytes, const atomic_bool *cancel, struct error *err)
{
    struct archive *archive = archive_read_new();
    archive_read_support_format_tar(archive);
    archive_read_support_filter_zstd(archive);
    int rc = archive_read_open_fd(archive, fd, BLOCK_BYTES) == ARCHIVE_OK ? 0 : report(archive, err);
    struct archive_entry *entry;
    for (int got; rc == 0 && (got = archive_read_next_header(archive, &entry)) != ARCHIVE_EOF;)
        if (got != ARCHIVE_OK && got != ARCHIVE_WARN)
            rc = report(archive, err);
        else if ((max_bytes -= archive_entry_size(entry)) < 0)
            rc = error_set(err, ERR_TOO_LARGE, "they are larger than the cache; raise --cache-size");
        else
            rc = extract_one(archive, entry, root, cancel, err);
    archive_read_free(archive);
    return rc;
}
