#include "cli/commands/listing.h"

#include "cli/client/connection.h"
#include "cli/output/print.h"
#include "daemon/serve/api/request.h"

enum { SCREENFUL = 30 };

const struct option_spec listing_options[] = {
    {"limit", "N", "At most this many, or 0 for all (30 in a table; all as JSON or CSV)"},
    {"csv", NULL, "Print CSV"},
    {0},
};

int listing_check_format(const struct cli *cli, struct error *err)
{
    return cli->json && cli_flag(cli, "csv") ? error_set(err, ERR_USAGE, "give --json or --csv, not both")
                                             : 0;
}

static int read_limit(int64_t *limit, const struct cli *cli, struct error *err)
{
    *limit = cli->json || cli_flag(cli, "csv") ? 0 : SCREENFUL;
    return cli_int(limit, cli, "limit", 0, INT_MAX, err);
}

bool listing_is_whole(const struct cli *cli)
{
    int64_t limit;
    struct error ignored;
    return read_limit(&limit, cli, &ignored) == 0 && limit == 0;
}

int listing_fetch(json_t **reply, struct cli *cli, const struct listing *listing, json_t *query,
                  struct error *err)
{
    json_t *rows = json_array(), *page = NULL;
    int64_t limit = 0;
    int rc = listing_check_format(cli, err) < 0 ? -1 : read_limit(&limit, cli, err);
    for (int64_t left = limit ? limit : INT64_MAX; rc == 0 && left > 0; left -= PAGING_MAX_LIMIT) {
        g_clear_pointer(&page, json_decref);
        json_object_set_new(query, "limit", json_integer(MIN(left, PAGING_MAX_LIMIT)));
        rc = cli_call(&page, cli, "GET", listing->path, NULL, json_incref(query), err);
        json_array_extend(rows, json_object_get(page, listing->name));
        if (!json_get_text(page, "next", NULL))
            break;
        json_object_set(query, "cursor", json_object_get(page, "next"));
    }
    json_object_set_new(page, listing->name, rows);
    json_decref(query);
    if (rc == 0)
        *reply = page;
    return rc;
}

void listing_print(json_t *reply, const struct cli *cli, const struct listing *listing)
{
    const json_t *rows = json_object_get(reply, listing->name);
    if (cli->json) {
        print_json(reply);
    } else if (cli_flag(cli, "csv")) {
        table_print_csv(rows, listing->csv_columns);
    } else if (json_array_size(rows) == 0) {
        print("%s\n", listing->if_empty);
    } else {
        table_print(rows, listing->columns);
        fflush(stdout);
        if (json_get_text(reply, "next", NULL))
            print_to(stderr, INK_DIM, "There are more; --limit 0 shows all.\n");
    }
    json_decref(reply);
}
