#include "daemon/common/store/backup.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "daemon/common/store/migrate.h"

static int copy_into(const char *database, const char *draft, struct error *err)
{
    char *source = g_canonicalize_filename(database, NULL);
    struct db *db = db_open(source);
    int64_t version;
    int rc = migrate_read_version(&version, db, database, err);
    if (rc == 0) {
        db_exec(db, "VACUUM INTO ?", draft);
        rc = db_take_error(db, err);
    }
    db_close(db);
    g_free(source);
    return rc;
}

/* NFS cannot rename without replacing, and FAT cannot link. */
static int publish(int fd, const char *draft, const char *path, struct error *err)
{
    char *folder = g_path_get_dirname(draft);
    int folder_fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool done = folder_fd >= 0 && fsync(fd) == 0 &&
                (renameat2(AT_FDCWD, draft, AT_FDCWD, path, RENAME_NOREPLACE) == 0 ||
                 (errno == EINVAL && link(draft, path) == 0)) &&
                fsync(folder_fd) == 0;
    int rc = done ? 0 : error_from_errno(err, "cannot write %s", path);
    if (folder_fd >= 0)
        close(folder_fd);
    g_free(folder);
    return rc;
}

int backup_write(const char *database, const char *path, struct error *err)
{
    if (access(database, F_OK) < 0)
        return error_from_errno(err, "cannot back up %s", database);
    if (access(path, F_OK) == 0)
        return error_set(err, ERR_CONFLICT, "%s exists, and a backup never replaces a file", path);
    /* SQLite would read a name that starts with "file:" as a URI. */
    char *draft = g_strconcat(g_path_is_absolute(path) ? "" : "./", path, ".partial-XXXXXX", NULL);
    int fd = g_mkstemp_full(draft, O_RDWR | O_CLOEXEC, 0600);
    int rc = fd < 0 ? error_from_errno(err, "cannot write %s", path) : 0;
    if (rc == 0) {
        rc = copy_into(database, draft, err) < 0 ? error_wrap(err, "cannot back up to %s", path)
                                                 : publish(fd, draft, path, err);
        unlink(draft);
        close(fd);
    }
    g_free(draft);
    return rc;
}
