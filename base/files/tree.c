#include "base/files/tree.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { FOLDER_FLAGS = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC, STAT_BLOCK_BYTES = 512 };

static DIR *open_folder(int parent, const char *name)
{
    int fd = openat(parent, name, FOLDER_FLAGS);
    return fd < 0 ? NULL : fdopendir(fd);
}

static const char *next_name(DIR *folder)
{
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            return entry->d_name;
    return NULL;
}

static void close_folder(DIR *folder)
{
    int cause = errno;
    if (folder)
        closedir(folder);
    errno = cause;
}

int tree_make(const char *path, struct error *err)
{
    return g_mkdir_with_parents(path, 0700) < 0 ? error_from_errno(err, "cannot make %s", path) : 0;
}

/* Sets errno. What a test left mounted is not ours to delete. */
static int empty_folder(int parent, const char *name, const struct stat *status, const atomic_bool *cancel)
{
    if ((status->st_mode & S_IRWXU) != S_IRWXU)
        fchmodat(parent, name, S_IRWXU, 0);
    DIR *folder = open_folder(parent, name);
    if (!folder)
        return -1;
    int rc = 0, fd = dirfd(folder);
    for (const char *child; rc == 0 && (child = next_name(folder));) {
        struct stat inner;
        if (cancel && *cancel) {
            errno = ECANCELED;
            rc = -1;
        } else if (unlinkat(fd, child, 0) < 0) {
            bool is_ours = errno == EISDIR && fstatat(fd, child, &inner, AT_SYMLINK_NOFOLLOW) == 0 &&
                           inner.st_dev == status->st_dev;
            rc = is_ours && empty_folder(fd, child, &inner, cancel) == 0 ? unlinkat(fd, child, AT_REMOVEDIR)
                                                                         : -1;
        }
    }
    close_folder(folder);
    return rc;
}

int tree_empty(const char *path, const atomic_bool *cancel, struct error *err)
{
    struct stat status;
    if (lstat(path, &status) < 0 || !S_ISDIR(status.st_mode)) {
        unlink(path);
        return tree_make(path, err);
    }
    if (empty_folder(AT_FDCWD, path, &status, cancel) == 0)
        return 0;
    return errno == ECANCELED ? error_set(err, ERR_TRANSIENT, "stopped")
                              : error_from_errno(err, "cannot empty %s", path);
}

static int64_t size_at(int parent, const char *name, const atomic_bool *cancel)
{
    struct stat status;
    if ((cancel && *cancel) || fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return 0;
    int64_t bytes = (int64_t)status.st_blocks * STAT_BLOCK_BYTES;
    DIR *folder = S_ISDIR(status.st_mode) ? open_folder(parent, name) : NULL;
    for (const char *child; (child = next_name(folder));)
        bytes += size_at(dirfd(folder), child, cancel);
    close_folder(folder);
    return bytes;
}

int64_t tree_size(const char *path, const atomic_bool *cancel)
{
    return size_at(AT_FDCWD, path, cancel);
}

int64_t tree_free_bytes(const char *path)
{
    struct statvfs disk;
    if (statvfs(path, &disk) < 0 || disk.f_blocks == 0 || (disk.f_flag & ST_RDONLY))
        return INT64_MAX;
    return disk.f_files > 0 && disk.f_favail == 0 ? 0 : (int64_t)(disk.f_bavail * disk.f_frsize);
}

bool tree_is_inside(const char *path)
{
    char **parts = g_strsplit(path, "/", -1);
    bool inside = *path != '/' && !g_strv_contains((const char *const *)parts, "..");
    g_strfreev(parts);
    return inside;
}

/* The folder that is to hold path, made if need be, with any file of that name gone. */
static int make_room(int *parent, const char **name, const char *root, const char *path, struct error *err)
{
    if (!tree_is_inside(path))
        return error_set(err, ERR_CONFLICT, "the path %s leads out of the checkout", path);
    int fd = open(root, FOLDER_FLAGS);
    const char *rest = path;
    for (const char *slash; fd >= 0 && (slash = strchr(rest, '/')); rest = slash + strspn(slash, "/")) {
        char *part = g_strndup(rest, (size_t)(slash - rest));
        int inner = mkdirat(fd, part, 0755) == 0 || errno == EEXIST ? openat(fd, part, FOLDER_FLAGS) : -1;
        close(fd);
        g_free(part);
        fd = inner;
    }
    if (fd < 0 && (errno == ENOTDIR || errno == ELOOP))
        return error_set(err, ERR_CONFLICT, "cannot write %s: a link or a file stands for its folder", path);
    if (fd < 0)
        return error_from_errno(err, "cannot make a folder for %s", path);
    unlinkat(fd, rest, 0);
    *parent = fd;
    *name = rest;
    return 0;
}

int tree_create(int *fd, const char *root, const char *path, mode_t mode, struct error *err)
{
    int parent, rc = 0;
    const char *name;
    if (make_room(&parent, &name, root, path, err) < 0)
        return -1;
    *fd = openat(parent, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode & ACCESSPERMS);
    if (*fd < 0)
        rc = errno == EEXIST ? error_set(err, ERR_CONFLICT, "cannot write %s: it is a folder", path)
                             : error_from_errno(err, "cannot write %s", path);
    close(parent);
    return rc;
}

int tree_append(int fd, const void *bytes, size_t size, const char *path, struct error *err)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + done, size - done));
        if (written < 0)
            return error_from_errno(err, "cannot write %s", path);
        done += (size_t)written;
    }
    return 0;
}

int tree_write(const char *root, const char *path, mode_t mode, const void *bytes, size_t size,
               struct error *err)
{
    int fd, rc;
    const char *name;
    if (S_ISDIR(mode) || S_ISLNK(mode)) {
        if (make_room(&fd, &name, root, path, err) < 0)
            return -1;
        bool made = S_ISLNK(mode) ? symlinkat(bytes, fd, name) == 0
                                  : !*name || mkdirat(fd, name, 0755) == 0 || errno == EEXIST;
        rc = made ? 0 : error_from_errno(err, "cannot make %s", path);
    } else {
        if (tree_create(&fd, root, path, mode, err) < 0)
            return -1;
        rc = tree_append(fd, bytes, size, path, err);
    }
    close(fd);
    return rc;
}

/* Adds what the remaining parts of a glob match below parent/name, which is path from the root. */
static void match(GHashTable *found, int parent, const char *name, const char *path, char **parts)
{
    while (*parts && (!**parts || strcmp(*parts, ".") == 0))
        parts++;
    bool any_depth = g_strcmp0(*parts, "**") == 0;
    if (any_depth)
        match(found, parent, name, path, parts + 1);
    if (!*parts && *path)
        g_hash_table_add(found, g_strdup(path));
    DIR *folder = open_folder(parent, name);
    for (const char *child; (child = next_name(folder));) {
        bool descends = any_depth || !*parts;
        if (descends ? !*path && strcmp(child, ".git") == 0 : fnmatch(*parts, child, FNM_PERIOD) != 0)
            continue;
        char *inner = g_build_filename(path, child, NULL);
        match(found, dirfd(folder), child, inner, descends ? parts : parts + 1);
        g_free(inner);
    }
    close_folder(folder);
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

GPtrArray *tree_glob(const char *root, char **globs)
{
    GHashTable *found = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    char *top = g_strconcat(root, "/.", NULL); /* which may itself be a link */
    for (char **glob = globs; *glob; glob++) {
        char **parts = g_strsplit(*glob, "/", -1);
        match(found, AT_FDCWD, top, "", parts);
        g_strfreev(parts);
    }
    g_free(top);
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    GHashTableIter each;
    g_hash_table_iter_init(&each, found);
    for (void *path; g_hash_table_iter_next(&each, &path, NULL);)
        g_ptr_array_add(paths, g_strdup(path));
    g_hash_table_unref(found);
    g_ptr_array_sort(paths, compare_paths);
    return paths;
}
