#include "worker/task/slot.h"

#include <errno.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/files/lock.h"
#include "base/files/tree.h"
#include "base/log.h"
#include "base/retry.h"
#include "worker/linux/machine.h"

enum { MAX_INTERNAL_ERRORS = 6 };

/* Taking the first free folder clears up after workers that were killed. Its path is short, since tests put
 * sockets in it. */
static int claim_scratch(struct slot *slot, struct error *err)
{
    for (int number = 0; slot->scratch_lock < 0; number++) {
        g_free(slot->scratch);
        slot->scratch = g_strdup_printf("%s/slots/%d", slot->state->cache.dir, number);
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

int slot_open(struct slot *slot, struct worker_state *state, struct error *err)
{
    *slot = (struct slot){state, .number_claim = -1, .scratch_lock = -1};
    if (runner_new(&slot->runner, &slot->stop, state->options.secrets, err) < 0 ||
        machine_claim_slot_number(&slot->number, &slot->number_claim, err) < 0 ||
        claim_scratch(slot, err) < 0)
        return -1;
    const struct worker_options *options = &state->options;
    slot->workspace = workspace_new(&(struct workspace_options){slot->runner, state->cache.dir, slot->scratch,
                                                                options->hidden_list, options->token_file,
                                                                options->needs_sandbox, options->slots == 1});
    /* A worker may wait for days, and an upgrade meanwhile may replace the files that a supervisor starts from. */
    return options->embedded ? 0 : runner_start(slot->runner, err);
}

void slot_close(struct slot *slot)
{
    workspace_free(slot->workspace);
    runner_free(slot->runner);
    struct error ignored;
    if (slot->tmp)
        tree_empty(slot->scratch, NULL, &ignored);
    lock_release(&slot->scratch_lock);
    if (slot->number_claim >= 0)
        close(slot->number_claim);
    g_free(slot->scratch);
    g_free(slot->tmp);
}

int slot_call(json_t **reply, struct slot *slot, const struct api_call *call, struct error *err)
{
    struct api_client *client = slot->state->client;
    int internal_errors = 0;
    for (int failures = 0;; failures++) {
        if (call->file)
            rewind(call->file);
        if (client->call(reply, client, call, err) == 0)
            return 0;
        bool may_pass = err->code == ERR_TRANSIENT ||
                        (err->code == ERR_INTERNAL && ++internal_errors < MAX_INTERNAL_ERRORS);
        struct error stopped;
        if (!may_pass || runner_pause(slot->runner, retry_call_pause_ms(failures), &stopped) < 0)
            return -1;
        if (failures == 0)
            log_line(LOG_WARNING, "%s; trying again", err->message);
    }
}

json_t *worker_state_builds(struct worker_state *state)
{
    json_t *builds = json_array();
    cache_list(&state->cache, builds);
    in_place_list(&state->in_place, builds);
    return builds;
}
