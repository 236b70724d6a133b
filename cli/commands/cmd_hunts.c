#include "cli/client/connection.h"
#include "cli/commands/listing.h"
#include "cli/output/hunt.h"
#include "cli/output/print.h"

static const struct option_spec options[] = {
    {"project", "NAME", "Only this project"},
    {"state", "STATE", "running, finished, cancelled or failed"},
    {"cluster", "ID", "Only this cluster's"},
    {"nightly", NULL, "Also the cells of nights"},
    {0},
};

static const struct column hunt_columns[] = {
    {"id", "HUNT", CELL_NUMBER},
    {"cluster", "CLUSTER"},
    {"goal", "GOAL"},
    {"platform", "PLATFORM"},
    {"state", "STATE"},
    {"verdict", "VERDICT", .optional = true},
    {"culprit", "COMMIT", CELL_COMMIT, .optional = true},
    {"seconds", "COST", CELL_DURATION},
    {"created_at", "STARTED", CELL_AGE},
    {"signature", "SIGNATURE"},
    {0},
};

/* clang-format off */
static const struct column hunt_csv_columns[] = {
    {"id"}, {"project"}, {"cluster"}, {"signature"}, {"goal"}, {"origin"}, {"platform"}, {"state"}, {"verdict"},
    {"culprit"}, {"confidence"}, {"note"}, {"runs"}, {"builds"}, {"seconds"}, {"created_at", .kind = CELL_AGE},
    {"ended_at", .kind = CELL_AGE}, {0},
};

static const struct column observation_csv_columns[] = {
    {"id"}, {"phase"}, {"commit"}, {"platform"}, {"worker"}, {"scenario"}, {"stress"}, {"status"}, {"runs"}, {"hits"},
    {"passes"}, {"setup_seconds"}, {"run_seconds"}, {"created_at", .kind = CELL_AGE}, {0},
};
/* clang-format on */

static const struct column observation_columns[] = {
    {"phase", "PHASE"},
    {"commit", "COMMIT", CELL_COMMIT, .optional = true},
    {"scenario", "SCENARIO", .optional = true},
    {"status", "STATUS"},
    {"runs", "RUNS", CELL_NUMBER},
    {"hits", "HITS", CELL_NUMBER},
    {"setup_seconds", "SETUP", CELL_DURATION},
    {"run_seconds", "RUNNING", CELL_DURATION},
    {"worker", "WORKER"},
    {0},
};

static int show_hunt(struct cli *cli, const char *id, struct error *err)
{
    json_t *hunt, *reply;
    if (!g_ascii_string_to_signed(id, 10, 1, INT64_MAX, NULL, NULL))
        return error_set(err, ERR_USAGE, "'%s' is not a hunt's number; a cluster's id goes after --cluster",
                         id);
    if (cli_call(&hunt, cli, "GET", "/api/v1/hunts/%s", id, NULL, err) < 0)
        return -1;
    char *path = g_strdup_printf("/api/v1/hunts/%" JSON_INTEGER_FORMAT "/observations",
                                 json_integer_value(json_object_get(hunt, "id")));
    struct listing listing = {path, "observations", observation_columns, observation_csv_columns,
                              "Nothing has run yet."};
    int rc = listing_fetch(&reply, cli, &listing, json_object(), err);
    if (rc == 0 && !cli->json && !cli_flag(cli, "csv")) {
        print_hunt_heading(hunt);
        print_hunt(hunt);
        print("\n");
    }
    if (rc == 0) {
        json_object_update(hunt, reply);
        listing_print(json_incref(hunt), cli, &listing);
        json_decref(reply);
    }
    g_free(path);
    json_decref(hunt);
    return rc;
}

static int run(struct cli *cli, struct error *err)
{
    static const struct listing listing = {"/api/v1/hunts", "hunts", hunt_columns, hunt_csv_columns,
                                           "No hunts. `heisen hunt ID` starts one."};
    if (cli->arguments[0])
        return show_hunt(cli, cli->arguments[0], err);
    json_t *query = cli_query(cli, options), *reply;
    json_object_set_new(query, "nightly", json_boolean(cli_flag(cli, "nightly")));
    if (listing_fetch(&reply, cli, &listing, query, err) < 0)
        return -1;
    listing_print(reply, cli, &listing);
    return 0;
}

const struct command command_hunts = {
    .name = "hunts",
    .usage = "[HUNT]",
    .summary = "List hunts, newest first, or show one with all that it ran",
    .examples = "heisen hunts --state running\n"
                "heisen hunts 12",
    .options = {options, listing_options},
    .most_arguments = 1,
    .run = run,
};
