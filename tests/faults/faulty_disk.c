/* Preloaded into the daemon, to make its writes and syncs fail or wait as test_disk.py says through the file
 * FAULTY_DISK. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <unistd.h>

static struct {
    atomic_int countdown; /* the call that takes it to zero fails */
    atomic_int lasting;   /* and so do all after it */
    atomic_int error;
    atomic_int failures;
    atomic_int holding; /* syncs wait */
    atomic_int held;
    atomic_int shadowing; /* a sync of FILE saves FILE.synced: all that a power cut must leave */
} * control;

__attribute__((constructor)) static void map_control(void)
{
    const char *path = getenv("FAULTY_DISK");
    int fd = path ? open(path, O_RDWR) : -1;
    control = mmap(NULL, sizeof *control, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (control == MAP_FAILED)
        abort();
    close(fd);
}

static bool fails(void)
{
    if (--control->countdown != 0 && !(control->lasting && control->failures))
        return false;
    control->failures++;
    errno = control->error;
    return true;
}

/* Reads through fd, since closing another descriptor of the file would drop SQLite's locks. */
static void shadow(int fd)
{
    char name[PATH_MAX], path[PATH_MAX / 2] = {0}, draft[PATH_MAX];
    snprintf(name, sizeof name, "/proc/self/fd/%d", fd);
    if (readlink(name, path, sizeof path - 1) < 0)
        abort();
    snprintf(name, sizeof name, "%s.synced", path);
    snprintf(draft, sizeof draft, "%s.draft", path);
    int copy = open(draft, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    if (sendfile(copy, fd, &(off_t){0}, INT_MAX) >= 0)
        rename(draft, name);
    else
        unlink(draft);
    close(copy);
}

int fsync(int fd)
{
    control->held += control->holding;
    while (control->holding)
        usleep(1000);
    if (fails())
        return -1;
    if (control->shadowing)
        shadow(fd);
    return (int)syscall(SYS_fsync, fd);
}

int fdatasync(int fildes)
{
    return fsync(fildes);
}

ssize_t pwrite64(int fd, const void *buf, size_t n, off64_t offset)
{
    return fails() ? -1 : syscall(SYS_pwrite64, fd, buf, n, offset);
}
