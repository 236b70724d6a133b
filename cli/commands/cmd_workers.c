#include "cli/client/connection.h"
#include "cli/output/print.h"
#include "cli/output/table.h"

static const struct option_spec options[] = {
    {"project", "NAME", "Only what serves this project"},
    {0},
};

static const struct column worker_columns[] = {
    {"name", "WORKER"},
    {"host", "HOST"},
    {"serves", "SERVES"},
    {"busy", "BUSY", CELL_NUMBER},
    {"slots", "SLOTS", CELL_NUMBER},
    {"seen_at", "SEEN", CELL_AGE},
    {"fault", "FAULT"},
    {0},
};

static const struct column queue_columns[] = {
    {"project", "PROJECT"},
    {"platform", "PLATFORM"},
    {"hunts", "HUNTS", CELL_NUMBER},
    {"running", "JOBS RUNNING", CELL_NUMBER},
    {"waiting", "WAITING", CELL_NUMBER},
    {"note", "NOTE"},
    {0},
};

static const struct column pool_columns[] = {
    {"name", "POOL"},
    {"platform", "PLATFORM"},
    {"state", "STATE"},
    {"workers", "WORKERS", CELL_NUMBER},
    {"starting", "STARTING", CELL_NUMBER},
    {"most_workers", "AT MOST", CELL_NUMBER},
    {"problem", "PROBLEM"},
    {0},
};

static void summarise_offer(json_t *worker)
{
    GString *text = g_string_new(NULL);
    JSON_EACH (platform, json_object_get(worker, "platforms"))
        g_string_append_printf(text, "%s%s%s", text->len ? ", " : "", json_get_text(platform, "name", ""),
                               json_get_bool(platform, "emulated") ? " (emulated)" : "");
    JSON_EACH (label, json_object_get(worker, "labels"))
        if (json_is_string(label))
            g_string_append_printf(text, " +%s", json_string_value(label));
    if (json_get_text(worker, "project", NULL))
        g_string_append_printf(text, " for %s", json_get_text(worker, "project", ""));
    json_object_set_new(worker, "serves", json_text(text->str));
    g_string_free(text, TRUE);
}

static void print_section(const json_t *rows, const struct column *columns)
{
    if (!json_array_size(rows))
        return;
    print("\n");
    table_print(rows, columns);
}

static void print_fleet(const json_t *fleet)
{
    json_t *workers = json_object_get(fleet, "workers"), *pools = json_object_get(fleet, "pools");
    JSON_EACH (worker, workers)
        summarise_offer(worker);
    if (json_array_size(workers))
        table_print(workers, worker_columns);
    else if (json_array_size(pools))
        print("No workers now: pools start them when jobs wait.\n");
    else
        print("No workers: start `heisen-worker`, or configure a pool.\n");
    print_section(json_object_get(fleet, "queue"), queue_columns);
    print_section(pools, pool_columns);
}

static int run(struct cli *cli, struct error *err)
{
    return cli_show(print_fleet, cli, "GET", "/api/v1/workers", NULL, cli_query(cli, options), err);
}

const struct command command_workers = {
    .name = "workers",
    .summary = "Show the workers, the jobs that wait for them, and the pools",
    .options = {options},
    .run = run,
};
