#include <inttypes.h>
#include <string.h>

#include "cli/client/connection.h"
#include "cli/client/follow.h"
#include "cli/client/revision.h"
#include "cli/output/print.h"
#include "cli/output/table.h"
#include "daemon/common/app/ticker.h"
#include "daemon/hunts/nights.h"

static const struct option_spec night_options[] = {
    {"project", "NAME", "The project (default)"},
    {"commit", "REV", "What to test (the tip of the first configured branch)"},
    {"budget", "DURATION", "How long the night may take, instead of what is configured"},
    {0},
};

static const struct option_spec options[] = {
    {"detach", NULL, "Start the night and return"},
    {0},
};

static const struct column columns[] = {
    {"state", "STATE"},
    {"runs", "RUNS", CELL_NUMBER},
    {"failures", "FAILED", CELL_NUMBER},
    {"platform", "PLATFORM"},
    {"scenario", "SCENARIO"},
    {"test", "TEST"},
    {"why", "CLUSTERS OR NOTE"},
    {0},
};

static const struct column change_columns[] = {
    {"change", "CHANGE"},
    {"hits", "HITS", CELL_NUMBER},
    {"runs", "RUNS", CELL_NUMBER},
    {"hits_before", "HITS THEN", CELL_NUMBER},
    {"runs_before", "RUNS THEN", CELL_NUMBER},
    {"cluster", "CLUSTER"},
    {"signature", "SIGNATURE"},
    {0},
};

static void print_changes(const json_t *night)
{
    const json_t *changes = json_object_get(night, "changes");
    if (!json_get_int(night, "against", 0) || !json_array_size(changes))
        return;
    print("\nAgainst night %" PRId64 ":\n", json_get_int(night, "against", 0));
    table_print(changes, change_columns);
}

/* Only the cells that are worth a look. */
static void print_night(const json_t *night)
{
    const json_t *cells = json_object_get(night, "cells");
    json_t *notable = json_array();
    JSON_EACH (cell, cells) {
        if (!json_get_bool(cell, "failures") &&
            g_strv_contains((const char *[]){"finished", "waiting", NULL}, json_get_text(cell, "state", "")))
            continue;
        char **clusters = json_to_strv(json_object_get(cell, "clusters"));
        char *text = g_strjoinv(" ", clusters);
        json_object_set_new(cell, "why", json_text(*text ? text : json_get_text(cell, "note", NULL)));
        json_array_append(notable, cell);
        g_free(text);
        g_strfreev(clusters);
    }
    print("Night %" PRId64 " is %s: %zu cells", json_get_int(night, "id", 0),
          json_get_text(night, "state", ""), json_array_size(cells));
    if (json_get_text(night, "commit", NULL))
        print(" at %.12s, %zu of them quiet", json_get_text(night, "commit", ""),
              json_array_size(cells) - json_array_size(notable));
    print(".\n");
    if (json_array_size(notable))
        table_print(notable, columns);
    json_decref(notable);
    print_changes(night);
}

static int await_night(json_t **night, struct cli *cli, struct error *err)
{
    struct engine *engine = NULL;
    follow_catch_signals();
    if (!cli_server(cli) &&
        engine_start(&engine, cli->app, SCHEDULER_FLEET, 0, (int)g_get_num_processors(), err) < 0 &&
        err->code != ERR_CONFLICT)
        return -1;
    struct ticker *ticker =
        engine ? ticker_start("nightly", NIGHTS_INTERVAL_MS, NULL, nights_advance, cli->app) : NULL;
    int64_t id = json_get_int(*night, "id", 0);
    int rc = 0;
    while (rc == 0 && strcmp(json_get_text(*night, "state", ""), "running") == 0) {
        g_usleep(NIGHTS_INTERVAL_MS * 1000);
        g_clear_pointer(night, json_decref);
        rc = follow_interrupted() ? error_set(err, ERR_INPUT, "no longer waiting for night %" PRId64, id)
                                  : follow_get(night, cli, "/api/v1/nightly/%s", id, err);
    }
    ticker_stop(ticker);
    engine_stop(engine);
    if (rc == 0 && strcmp(json_get_text(*night, "state", ""), "failed") == 0)
        return error_set(err, ERR_INPUT, "%s", json_get_text(*night, "note", ""));
    return rc;
}

static int run(struct cli *cli, struct error *err)
{
    json_t *night, *query = cli_query(cli, night_options);
    if (revision_pin_head(query, "commit", err) < 0) {
        json_decref(query);
        return -1;
    }
    if (cli_call(&night, cli, "POST", "/api/v1/nightly", NULL, query, err) < 0)
        return -1;
    int rc = cli_flag(cli, "detach") ? 0 : await_night(&night, cli, err);
    if (rc == 0)
        (cli->json ? print_json : print_night)(night);
    json_decref(night);
    return rc;
}

const struct command command_nightly = {
    .name = "nightly",
    .summary = "Run a project's matrix of tests, scenarios and platforms on the fleet\n"
               "New failures become clusters, and the daemon hunts them.",
    .examples = "heisen nightly --project runtime --budget 6h",
    .options = {night_options, options},
    .run = run,
};
