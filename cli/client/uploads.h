/* Sends the files that a command names, each with the origin that its options and the CI job give. */
#pragma once

#include "cli/options/command.h"

extern const struct option_spec origin_options[];
extern const struct option_spec upload_options[];

/* The origin as a query: the options, over what the CI job gives. */
json_t *uploads_origin(const struct cli *cli);

typedef void upload_handler(void *context, const struct cli *cli, json_t *reply);

/* Posts each argument to path: a file, every file under a folder, or "-". A bad file is named on standard
 * error and the rest go on. Returns how many were bad, or -1 if none could be sent at all. extra may be NULL. */
int uploads_send(struct cli *cli, const char *path, const json_t *extra, upload_handler *handler,
                 void *context, struct error *err);
