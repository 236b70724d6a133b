/* heisen-worker. */
#include <signal.h>
#include <stdlib.h>

#include "base/log.h"
#include "worker/arguments.h"

enum { EXIT_USAGE = 2, END_CHECK_NS = 50 * 1000 * 1000 };

/* The first signal drains the worker, and the second stops it. */
static int wait_for_end(struct worker *worker, const sigset_t *signals, struct error *err)
{
    bool is_draining = false;
    while (!worker_has_ended(worker, err)) {
        if (sigtimedwait(signals, NULL, &(struct timespec){.tv_nsec = END_CHECK_NS}) < 0)
            continue;
        if (is_draining)
            break;
        is_draining = true;
        worker_drain(worker);
        log_line(LOG_INFO, "finishing the runs in progress; another signal kills them");
    }
    worker_stop(worker);
    if (err->code == ERR_UNAUTHENTICATED || err->code == ERR_FORBIDDEN)
        return error_wrap(err, "the daemon refused the token, which needs the worker role");
    return err->code ? error_wrap(err, "cannot lease jobs") : 0;
}

static int run(const struct arguments *arguments, struct error *err)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    signal(SIGPIPE, SIG_IGN);

    struct api_client *client;
    struct worker *worker;
    if (api_client_connect(&client, &arguments->remote, err) < 0)
        return -1;
    int rc =
        worker_start(&worker, client, &arguments->worker, err) < 0 ? -1 : wait_for_end(worker, &signals, err);
    client->destroy(client);
    return rc;
}

int main(int argc, char **argv)
{
    g_set_prgname("heisen-worker");
    struct arguments arguments;
    struct error err;
    int status = EXIT_SUCCESS;
    if (arguments_parse(&arguments, argc, argv, &err) < 0)
        status = EXIT_USAGE;
    else if (arguments.version)
        puts("heisen-worker " HEISEN_VERSION);
    else if (run(&arguments, &err) < 0)
        status = err.code == ERR_USAGE ? EXIT_USAGE : EXIT_FAILURE;
    if (status != EXIT_SUCCESS)
        log_line(LOG_ERR, "%s", err.message);
    arguments_clear(&arguments);
    return status;
}
