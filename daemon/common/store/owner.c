#include "daemon/common/store/owner.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

int owner_claim(int *fd, struct store *store, int64_t hunt_id, struct error *err)
{
    char *folder = store_side_path(store, "");
    char *path = store_side_path(store, "owners");
    struct flock byte = {.l_type = F_WRLCK, .l_start = hunt_id, .l_len = 1};
    int file = g_mkdir_with_parents(folder, 0700) < 0 ? -1 : open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    int rc = 0;
    if (file >= 0 && fcntl(file, F_OFD_SETLK, &byte) == 0)
        *fd = file;
    else if (errno == EAGAIN)
        rc = error_set(err, ERR_CONFLICT, "another heisen is already %s",
                       hunt_id == OWNER_FLEET ? "serving this database" : "running this hunt");
    else
        rc = error_from_errno(err, "cannot lock %s", path);
    if (rc < 0 && file >= 0)
        close(file);
    g_free(path);
    g_free(folder);
    return rc;
}

bool owner_exists(struct store *store, int64_t hunt_id)
{
    char *path = store_side_path(store, "owners");
    struct flock byte = {.l_type = F_WRLCK, .l_start = hunt_id, .l_len = 1};
    int file = open(path, O_RDONLY | O_CLOEXEC);
    bool exists = file >= 0 && fcntl(file, F_OFD_GETLK, &byte) == 0 && byte.l_type != F_UNLCK;
    if (file >= 0)
        close(file);
    g_free(path);
    return exists;
}
