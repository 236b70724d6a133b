#include "base/files/mirror.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "base/files/tree.h"

enum { CHUNK_BYTES = 1 << 24 };

static bool have_same_content(const char *one, const char *other)
{
    GMappedFile *a = g_mapped_file_new(one, FALSE, NULL), *b = g_mapped_file_new(other, FALSE, NULL);
    size_t size = a ? g_mapped_file_get_length(a) : 0;
    bool same = a && b && size == g_mapped_file_get_length(b) &&
                (!size || memcmp(g_mapped_file_get_contents(a), g_mapped_file_get_contents(b), size) == 0);
    g_clear_pointer(&a, g_mapped_file_unref);
    g_clear_pointer(&b, g_mapped_file_unref);
    return same;
}

static bool look_alike(const struct stat *a, const struct stat *b)
{
    return a->st_mode == b->st_mode && a->st_size == b->st_size && a->st_mtim.tv_sec == b->st_mtim.tv_sec &&
           a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

/* Sets errno. */
static bool copy_file(const char *copy, const char *source, mode_t mode)
{
    int in = open(source, O_RDONLY | O_CLOEXEC);
    int out = in < 0 ? -1 : open(copy, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    ssize_t sent = out < 0 ? -1 : ioctl(out, FICLONE, in) == 0 ? 0 : 1;
    while (sent > 0)
        sent = sendfile(out, in, NULL, CHUNK_BYTES);
    bool is_copied = sent == 0 && fchmod(out, mode & ALLPERMS) == 0;
    int cause = errno;
    if (in >= 0)
        close(in);
    if (out >= 0)
        close(out);
    errno = cause;
    return is_copied;
}

static bool copy_link(const char *copy, const char *source)
{
    char *target = g_file_read_link(source, NULL);
    bool is_copied = target && symlink(target, copy) == 0;
    g_free(target);
    return is_copied;
}

/* Mirrors the entries that one of the two folders lists. Of the copy's, only those that the source lacks are left to do. */
static int mirror_entries(const struct mirror *mirror, const char *copy, const char *source, bool of_copy,
                          struct error *err)
{
    GError *cause = NULL;
    GDir *folder = g_dir_open(of_copy ? copy : source, 0, &cause);
    if (!folder)
        return error_from_glib(err, ERR_INTERNAL, cause);
    int rc = 0;
    for (const char *name; rc == 0 && (name = g_dir_read_name(folder));) {
        char *to = g_build_filename(copy, name, NULL), *from = g_build_filename(source, name, NULL);
        struct stat status;
        if (g_strcmp0(name, mirror->spared) != 0 && (!of_copy || lstat(from, &status) < 0))
            rc = mirror_copy(mirror, to, from, err);
        g_free(from);
        g_free(to);
    }
    g_dir_close(folder);
    return rc;
}

/* has is the mode of the copy, or 0 if there is none. */
static int mirror_folder(const struct mirror *mirror, const char *copy, const char *source, mode_t has,
                         mode_t wanted, struct error *err)
{
    bool is_open = (has & S_IRWXU) == S_IRWXU;
    if (!is_open && (has ? chmod(copy, S_IRWXU) : mkdir(copy, S_IRWXU)) < 0)
        return error_from_errno(err, "cannot write %s", copy);
    if (mirror_entries(mirror, copy, source, true, err) < 0 ||
        mirror_entries(mirror, copy, source, false, err) < 0)
        return -1;
    if ((!is_open || has != wanted) && chmod(copy, wanted & ALLPERMS) < 0)
        return error_from_errno(err, "cannot write %s", copy);
    return 0;
}

int mirror_copy(const struct mirror *mirror, const char *copy, const char *source, struct error *err)
{
    if (mirror->cancel && *mirror->cancel)
        return error_set(err, ERR_TRANSIENT, "stopped");
    struct stat wanted = {0}, has = {0};
    if (lstat(source, &wanted) < 0 && errno != ENOENT && errno != ENOTDIR)
        return error_from_errno(err, "cannot read %s", source);
    lstat(copy, &has);
    if (S_ISDIR(wanted.st_mode) && S_ISDIR(has.st_mode))
        return mirror_folder(mirror, copy, source, has.st_mode, wanted.st_mode, err);
    if (look_alike(&wanted, &has) &&
        !(mirror->compares_content && S_ISREG(has.st_mode) && !have_same_content(copy, source)))
        return 0;
    if (S_ISDIR(has.st_mode) && tree_empty(copy, mirror->cancel, err) < 0)
        return -1;
    if (has.st_mode && remove(copy) < 0)
        return error_from_errno(err, "cannot delete %s", copy);
    if (S_ISDIR(wanted.st_mode))
        return mirror_folder(mirror, copy, source, 0, wanted.st_mode, err);
    if (!S_ISREG(wanted.st_mode) && !S_ISLNK(wanted.st_mode))
        return 0;
    bool is_copied =
        (S_ISLNK(wanted.st_mode) ? copy_link(copy, source) : copy_file(copy, source, wanted.st_mode)) &&
        utimensat(AT_FDCWD, copy, (struct timespec[]){wanted.st_atim, wanted.st_mtim}, AT_SYMLINK_NOFOLLOW) ==
            0;
    return is_copied ? 0 : error_from_errno(err, "cannot copy %s", source);
}

/* Whether anything at or below one is missing or different at other. */
static bool is_unmatched(const struct mirror *mirror, const char *one, const char *other)
{
    struct stat a = {0}, b = {0};
    lstat(one, &a);
    lstat(other, &b);
    if (!S_ISDIR(a.st_mode))
        return !look_alike(&a, &b);
    GDir *folder = g_dir_open(one, 0, NULL);
    bool found = !folder || a.st_mode != b.st_mode;
    for (const char *name; !found && (name = g_dir_read_name(folder));) {
        char *inner = g_build_filename(one, name, NULL), *match = g_build_filename(other, name, NULL);
        found = g_strcmp0(name, mirror->spared) != 0 && is_unmatched(mirror, inner, match);
        g_free(match);
        g_free(inner);
    }
    g_clear_pointer(&folder, g_dir_close);
    return found;
}

bool mirror_differs(const struct mirror *mirror, const char *copy, const char *source)
{
    return is_unmatched(mirror, copy, source) || is_unmatched(mirror, source, copy);
}
