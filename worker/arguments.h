/* heisen-worker's command line and environment. */
#pragma once

#include "worker/run/launcher.h"
#include "worker/worker.h"

struct arguments {
    struct api_remote remote;     /* borrows from the fields below */
    struct worker_options worker; /* likewise */
    gboolean version;

    char *server, *token, *token_file, *ca_file, *name, *host, *cache_dir, *cache_size, *idle_exit,
        *launchers_file;
    char **platforms, **labels;
    gboolean no_build, needs_sandbox, emulated;
    struct launcher *launchers;
};

/* Takes the token out of the environment. Call arguments_clear() even if this fails. */
int arguments_parse(struct arguments *out, int argc, char **argv, struct error *err);
void arguments_clear(struct arguments *arguments);
