#include <inttypes.h>

#include "cli/client/connection.h"
#include "cli/output/print.h"
#include "cli/output/table.h"
#include "core/plural.h"

static const struct option_spec options[] = {
    {"project", "NAME", "Only this project"},
    {"days", "N", "How many days, up to today (30)"},
    {"sort", "KEY", "jobs, pull_requests, retries or seconds of machine time (jobs)"},
    {"limit", "N", "How many clusters (10)"},
    {0},
};

/* clang-format off */
#define COST_COLUMNS                                 \
    {"jobs", "JOBS FAILED", CELL_NUMBER},            \
    {"pull_requests", "PULL REQUESTS", CELL_NUMBER}, \
    {"retries", "RETRIES", CELL_NUMBER},             \
    {"seconds", "MACHINE TIME", CELL_DURATION}
/* clang-format on */

static const struct column total_columns[] = {{"period", "ALL FLAKES"}, COST_COLUMNS, {0}};

static const struct column cluster_columns[] = {
    {"id", "CLUSTER"}, COST_COLUMNS, {"change", "CHANGE", .optional = true}, {"signature", "SIGNATURE"}, {0},
};

static const char *conclusion(const char *change)
{
    if (!change)
        return "There are no earlier days to compare with.";
    if (g_str_equal(change, "unclear"))
        return "There is no clear change in how often flakes fail jobs.";
    return g_str_equal(change, "better") ? "It is getting better: flakes fail fewer jobs a day."
                                         : "It is getting worse: flakes fail more jobs a day.";
}

static void print_totals(const json_t *cost)
{
    json_t *now = json_object_get(cost, "total"), *before = json_object_get(now, "before");
    int64_t days = json_get_int(cost, "days", 0), days_before = json_get_int(cost, "days_before", 0);
    json_object_set_new(now, "period", json_sprintf("last %" PRId64 " day%s", days, plural(days)));
    json_object_set_new(before, "period",
                        json_sprintf("%" PRId64 " day%s before", days_before, plural(days_before)));
    json_t *rows = json_pack("[O,O*]", now, days_before ? before : NULL);
    table_print(rows, total_columns);
    json_decref(rows);
    char *trend = table_cell(now, &(struct column){"trend", .kind = CELL_TREND});
    print("\nJobs failed by day: %s\n%s\n", trend, conclusion(json_get_text(now, "change", NULL)));
    g_free(trend);
}

static void print_cost(const json_t *cost)
{
    const json_t *clusters = json_object_get(cost, "clusters");
    print_totals(cost);
    if (json_array_size(clusters)) {
        print("\n");
        table_print(clusters, cluster_columns);
    }
}

static int run(struct cli *cli, struct error *err)
{
    return cli_show(print_cost, cli, "GET", "/api/v1/cost", NULL, cli_query(cli, options), err);
}

const struct command command_cost = {
    .name = "cost",
    .summary = "Show which flakes cost most, and whether it is getting better\n"
               "Counts failed jobs, blocked pull requests, retries, and the fleet's machine time.",
    .examples = "heisen cost\n"
                "heisen cost --days 7 --sort pull_requests",
    .options = {options},
    .run = run,
};
