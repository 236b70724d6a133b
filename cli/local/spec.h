/* A local hunt's spec (daemon/hunts/hunts.h), from the command line. */
#pragma once

#include "cli/options/command.h"

extern const struct option_spec run_options[];

/* Which commits a local hunt is about. With no new end, it runs in the current folder as it stands. */
struct ends {
    const char *new;
    const json_t *old; /* revisions, or NULL */
};

/* recipe, which may be NULL, gives the commands if the user typed none. */
int spec_from_cli(json_t **out, struct cli *cli, const json_t *recipe, const struct ends *ends,
                  struct error *err);
