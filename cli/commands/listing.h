/* Commands that print one of the API's lists: a screenful for a person, and all of it as JSON or CSV. */
#pragma once

#include "cli/options/command.h"
#include "cli/output/table.h"

struct listing {
    const char *path, *name; /* name is the reply's key for the rows */
    const struct column *columns, *csv_columns;
    const char *if_empty;
};

/* --limit and --csv. */
extern const struct option_spec listing_options[];

/* Refuses two formats at once. */
int listing_check_format(const struct cli *cli, struct error *err);
/* Whether listing_fetch() will go on to the last page. */
bool listing_is_whole(const struct cli *cli);
/* The pages that are wanted, as one. Takes query. */
int listing_fetch(json_t **reply, struct cli *cli, const struct listing *listing, json_t *query,
                  struct error *err);
/* Takes reply. */
void listing_print(json_t *reply, const struct cli *cli, const struct listing *listing);
/* Both, in less memory. Rows with the greatest number under the key sort come first, unless that is NULL; equals keep
 * their order. Takes query. */
int listing_run(struct cli *cli, const struct listing *listing, json_t *query, const char *sort,
                struct error *err);
