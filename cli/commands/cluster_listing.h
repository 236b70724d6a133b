/* What `list` and `search` share. */
#pragma once

#include "cli/commands/listing.h"

extern const struct option_spec cluster_filter_options[];
extern const struct listing cluster_listing;

/* Prints the clusters that pass the filters and hold the words, which may be NULL. */
int cluster_listing_run(struct cli *cli, const char *words, struct error *err);
