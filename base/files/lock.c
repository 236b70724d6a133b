#include "base/files/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/files/tree.h"
#include "base/retry.h"

enum { LONGEST_PAUSE_MS = 50 };

int lock_open(int *fd, const char *path, struct error *err)
{
    char *folder = g_path_get_dirname(path);
    int rc = tree_make(folder, err);
    g_free(folder);
    if (rc < 0)
        return -1;
    *fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    return *fd < 0 ? error_from_errno(err, "cannot open %s", path) : 0;
}

int lock_take(int *fd, const char *path, struct runner *runner, struct error *err)
{
    if (lock_open(fd, path, err) < 0)
        return -1;
    for (int waits = 0; flock(*fd, LOCK_EX | LOCK_NB) < 0; waits++)
        if ((errno == EWOULDBLOCK ? runner_pause(runner, (int)retry_pause_ms(waits, 1, LONGEST_PAUSE_MS), err)
                                  : error_from_errno(err, "cannot lock %s", path)) < 0) {
            lock_release(fd);
            return -1;
        }
    return 0;
}

void lock_release(int *fd)
{
    if (*fd < 0)
        return;
    /* Closing is not enough while a child that another thread has just forked holds a copy. */
    flock(*fd, LOCK_UN);
    close(*fd);
    *fd = -1;
}
