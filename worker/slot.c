#include "worker/slot.h"

#include <errno.h>
#include <stddef.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "worker/lock.h"
#include "worker/tree.h"

/* An abstract socket name is shared by exactly the processes that share ports, whoever owns them, and is
 * freed when its owner dies. Nothing listens on it. */
static int claim_number(struct slot *slot, struct error *err)
{
    slot->number_claim = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    for (; slot->number_claim >= 0; slot->number++) {
        struct sockaddr_un address = {AF_UNIX};
        int length =
            g_snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "heisen-slot-%d", slot->number);
        if (bind(slot->number_claim, (struct sockaddr *)&address,
                 offsetof(struct sockaddr_un, sun_path) + 1 + (socklen_t)length) == 0)
            return 0;
        if (errno != EADDRINUSE)
            break;
    }
    return error_from_errno(err, "cannot claim a slot number");
}

/* Taking the first free folder clears up after workers that were killed. Its path is short, since tests put
 * sockets in it. */
static int claim_scratch(struct slot *slot, struct error *err)
{
    for (int number = 0; slot->scratch_lock < 0; number++) {
        g_free(slot->scratch);
        slot->scratch = g_strdup_printf("%s/slots/%d", slot->workshop->cache.dir, number);
        char *path = g_strconcat(slot->scratch, ".lock", NULL);
        int rc = lock_open(&slot->scratch_lock, path, err);
        g_free(path);
        if (rc < 0)
            return -1;
        if (flock(slot->scratch_lock, LOCK_EX | LOCK_NB) == 0)
            break;
        rc = errno == EWOULDBLOCK ? 0 : error_from_errno(err, "cannot lock %s", slot->scratch);
        lock_release(&slot->scratch_lock);
        if (rc < 0)
            return -1;
    }
    slot->tmp = g_build_filename(slot->scratch, "tmp", NULL);
    return tree_empty(slot->scratch, NULL, err);
}

int slot_open(struct slot *slot, struct workshop *workshop, struct error *err)
{
    *slot = (struct slot){workshop, .number_claim = -1, .scratch_lock = -1};
    if (runner_new(&slot->runner, &slot->stop, workshop->options.secrets, err) < 0 ||
        claim_number(slot, err) < 0 || claim_scratch(slot, err) < 0)
        return -1;
    slot->origin =
        (struct origin){slot->runner, workshop->cache.dir, slot->scratch, workshop->options.embedded};
    return 0;
}

void slot_close(struct slot *slot)
{
    runner_free(slot->runner);
    origin_clear(&slot->origin);
    struct error ignored;
    if (slot->tmp)
        tree_empty(slot->scratch, NULL, &ignored);
    lock_release(&slot->scratch_lock);
    if (slot->number_claim >= 0)
        close(slot->number_claim);
    g_free(slot->scratch);
    g_free(slot->tmp);
}

json_t *workshop_builds(struct workshop *workshop)
{
    json_t *builds = cache_builds(&workshop->cache);
    in_place_list(&workshop->in_place, builds);
    return builds;
}
