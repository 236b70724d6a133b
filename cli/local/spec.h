/* A local hunt's spec , from the command line. */
#pragma once

#include "cli/options/command.h"
#include "daemon/hunts/spec.h"

extern const struct option_spec run_options[];

/* Which commits a local hunt is about. With no new end, it runs in the current folder as it stands. */
struct ends {
    const char *new;
    const json_t *old; /* revisions, or NULL */
};

/* recipe, which may be NULL, gives the commands if the user typed none. Clear *spec even after a failure. */
int spec_from_cli(struct hunt_spec *spec, struct cli *cli, const json_t *recipe, const struct ends *ends,
                  struct error *err);
