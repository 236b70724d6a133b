#include "cli/local/run.h"
#include "cli/output/hunt.h"
#include "cli/output/print.h"

enum { DEFAULT_RUNS = 100 };

static const struct option_spec options[] = {
    {"runs", "N", "How many runs the rate is measured on (100)"},
    {"minimise", NULL, "Find the fewest settings that keep the failure, and the switches that avoid it"},
    {"commit", "REV", "Run in a checkout of this commit instead"},
    {0},
};

/* Copies the best scenario's figures to the top level, and renames the whole hunt's runs to total_runs. */
static void print_as_json(json_t *hunt)
{
    static const char *const keys[] = {"runs", "hits", "passes", "others", "rate", "interval"};
    json_t *best = json_object_get(hunt, "best");
    json_object_set(hunt, "total_runs", json_object_get(hunt, "runs"));
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        json_object_set(hunt, keys[i], json_object_get(best, keys[i]));
    print_json(hunt);
}

static int run(struct cli *cli, struct error *err)
{
    struct local_request request = {
        .goal = GOAL_REPRODUCE,
        .cluster_id = cli->arguments[0],
        .ends.new = cli_text(cli, "commit"),
        .measure_runs = DEFAULT_RUNS,
        .minimise = cli_flag(cli, "minimise"),
        .fresh = true,
    };
    json_t *hunt;
    if (cli_int(&request.measure_runs, cli, "runs", 1, INT32_MAX, err) < 0 ||
        local_run(&hunt, cli, &request, err) < 0)
        return -1;
    if (cli->json)
        print_as_json(hunt);
    else
        print_hunt(hunt);
    json_decref(hunt);
    return 0;
}

const struct command command_repro = {
    .name = "repro",
    .usage = "[ID] [-- TEST...]",
    .summary = "Measure how often a test fails, here and now\n"
               "With a cluster's ID and no test, replay the best known recipe in the current checkout.",
    .examples = "heisen repro --runs 500 -- ./test_queue\n"
                "heisen repro --like ci.log --stress hotspot --minimise -- java Main\n"
                "heisen repro 3f2a",
    .options = {options, run_options},
    .most_arguments = 1,
    .takes_test = true,
    .run = run,
};
