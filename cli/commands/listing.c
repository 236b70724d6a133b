#include "cli/commands/listing.h"

#include <string.h>

#include "base/record.h"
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

/* Hands each row that is wanted to take, and gives the rest of the last page. Takes query. */
static int fetch_rows(json_t **reply, struct cli *cli, const struct listing *listing, json_t *query,
                      void (*take)(void *data, json_t *row), void *data, struct error *err)
{
    json_t *page = NULL;
    int64_t limit = 0;
    int rc = listing_check_format(cli, err) < 0 ? -1 : read_limit(&limit, cli, err);
    for (int64_t left = limit ? limit : INT64_MAX; rc == 0 && left > 0; left -= PAGING_MAX_LIMIT) {
        g_clear_pointer(&page, json_decref);
        json_object_set_new(query, "limit", json_integer(MIN(left, PAGING_MAX_LIMIT)));
        rc = cli_call(&page, cli, "GET", listing->path, NULL, json_incref(query), err);
        JSON_EACH (row, json_object_get(page, listing->name))
            take(data, row);
        if (!json_get_text(page, "next", NULL))
            break;
        json_object_set(query, "cursor", json_object_get(page, "next"));
    }
    json_decref(query);
    if (rc == 0)
        *reply = page;
    return rc;
}

static void append_row(void *rows, json_t *row)
{
    json_array_append(rows, row);
}

int listing_fetch(json_t **reply, struct cli *cli, const struct listing *listing, json_t *query,
                  struct error *err)
{
    json_t *rows = json_array();
    int rc = fetch_rows(reply, cli, listing, query, append_row, rows, err);
    if (rc == 0)
        json_object_set(*reply, listing->name, rows);
    json_decref(rows);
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

/* As text, a row takes a sixth of the memory. A table for a person needs all its rows to size its columns. */
struct kept_row {
    double rank;
    char *text;    /* in JSON or CSV */
    json_t *cells; /* otherwise */
};

struct keeper {
    const struct cli *cli;
    const struct listing *listing;
    const char *sort;
    GArray *rows; /* struct kept_row */
};

static void keep_row(void *data, json_t *row)
{
    const struct keeper *keeper = data;
    struct kept_row kept = {keeper->sort ? json_get_real(row, keeper->sort, 0) : 0};
    if (keeper->cli->json)
        kept.text = printed_json(row);
    else if (cli_flag(keeper->cli, "csv"))
        kept.text = table_csv_line(row, keeper->listing->csv_columns);
    else
        kept.cells = json_incref(row);
    g_array_append_val(keeper->rows, kept);
}

static void kept_row_clear(void *data)
{
    struct kept_row *row = data;
    g_free(row->text);
    json_decref(row->cells);
}

static int by_rank(const void *a, const void *b)
{
    double first = ((const struct kept_row *)a)->rank, second = ((const struct kept_row *)b)->rank;
    return (first < second) - (first > second);
}

static void print_kept_json(json_t *reply, const struct keeper *keeper)
{
    const char *separator = "";
    printf("{\"%s\": [", keeper->listing->name);
    ARRAY_EACH (const struct kept_row, row, keeper->rows) {
        printf("%s%s", separator, row->text);
        separator = ", ";
    }
    json_object_del(reply, keeper->listing->name);
    char *rest = printed_json(reply);
    printf("]%s%s\n", json_object_size(reply) ? ", " : "", rest + strlen("{"));
    g_free(rest);
}

static void print_kept(json_t *reply, const struct keeper *keeper)
{
    if (keeper->cli->json) {
        print_kept_json(reply, keeper);
    } else if (cli_flag(keeper->cli, "csv")) {
        table_print_csv(NULL, keeper->listing->csv_columns);
        ARRAY_EACH (const struct kept_row, row, keeper->rows)
            table_print_csv_line(row->text);
    } else {
        json_t *rows = json_array();
        ARRAY_EACH (const struct kept_row, row, keeper->rows)
            json_array_append(rows, row->cells);
        json_object_set_new(reply, keeper->listing->name, rows);
        listing_print(json_incref(reply), keeper->cli, keeper->listing);
    }
}

int listing_run(struct cli *cli, const struct listing *listing, json_t *query, const char *sort,
                struct error *err)
{
    struct keeper keeper = {cli, listing, sort, g_array_new(FALSE, FALSE, sizeof(struct kept_row))};
    g_array_set_clear_func(keeper.rows, kept_row_clear);
    json_t *reply;
    int rc = fetch_rows(&reply, cli, listing, query, keep_row, &keeper, err);
    if (rc == 0) {
        g_array_sort(keeper.rows, by_rank);
        print_kept(reply, &keeper);
        json_decref(reply);
    }
    g_array_unref(keeper.rows);
    return rc;
}
