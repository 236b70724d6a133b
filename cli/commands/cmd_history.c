
#include "cli/client/connection.h"
#include "cli/commands/listing.h"
#include "cli/output/print.h"

static const struct option_spec query_options[] = {
    {"days", "N", "How far back to look (90)"},
    {0},
};

static const struct option_spec options[] = {
    {"project", "NAME", "The project of the test"},
    {"test", "NAME", "The test; with a cluster, the one whose rates are wanted"},
    {"commits", NULL, "Go by commit, not by day"},
    {"csv", NULL, "Print the CI rates by day or by commit as CSV"},
    {0},
};

static const struct column count_columns[] = {{"day", "DAY"}, {"failures", "FAILURES", CELL_NUMBER}, {0}};
static const struct column cluster_columns[] = {
    {"id", "CLUSTER"}, {"failures", "FAILURES", CELL_NUMBER}, {"signature", "SIGNATURE"}, {0}};

static const struct column rate_columns[] = {
    {"day", "DAY", .optional = true},
    {"commit", "COMMIT", CELL_COMMIT, .optional = true},
    {"platform", "PLATFORM"},
    {"scenario", "SCENARIO", .optional = true},
    {"caveat", "CAVEAT", .optional = true},
    {"", "RATE", CELL_RATE},
    {0},
};

static void print_section(const char *title, const json_t *rows, const struct column *columns)
{
    if (json_array_size(rows) == 0)
        return;
    print_to(stdout, INK_BOLD, "\n%s\n", title);
    table_print(rows, columns);
}

/* Only the days or commits that have a hit. The totals and the CSV cover the others. */
static json_t *with_hits(const json_t *rows)
{
    json_t *kept = json_array();
    JSON_EACH (row, rows)
        if (json_get_bool(row, "hits"))
            json_array_append(kept, row);
    return kept;
}

static void print_reruns(const char *title, const json_t *rows)
{
    JSON_EACH (row, rows) {
        const char *emulated = json_get_bool(row, "emulated") ? "emulated" : NULL;
        const char *rough = emulated ? "emulated, rough" : "rough";
        json_object_set_new(row, "caveat", json_text(json_get_bool(row, "unbiased") ? emulated : rough));
    }
    print_section(title, rows, rate_columns);
}

static void print_history(const json_t *history, const json_t *ci, bool by_commit)
{
    const json_t *reruns = json_object_get(history, "reruns");
    const char *test = json_get_text(history, "test", NULL);
    print_to(stdout, INK_BOLD, "%s\n",
             json_get_text(history, "signature", json_get_text(history, "name", "")));
    if (reruns)
        print_section("Failures", json_object_get(history, "days"), count_columns);
    char *title = g_strconcat("Rate in CI", test ? ", in " : "", test, NULL);
    print_section(title, json_object_get(ci, "platforms"), rate_columns);
    g_free(title);
    json_t *days = with_hits(json_object_get(ci, "days"));
    print_section(by_commit ? "By commit" : "On days when it failed",
                  by_commit ? json_object_get(ci, "commits") : days, rate_columns);
    json_decref(days);
    print_reruns("Rate in reruns", json_object_get(reruns, by_commit ? "commits" : "scenarios"));
    print_section("Its failures", json_object_get(history, "clusters"), cluster_columns);
}

static void print_csv(const json_t *ci, bool by_commit)
{
    const struct column columns[] = {
        {by_commit ? "commit" : "day"}, {"platform"},           {"hits"}, {"passes"}, {"rate"},
        {"interval.0", "low"},          {"interval.1", "high"}, {0}};
    table_print_csv(json_object_get(ci, by_commit ? "commits" : "days"), columns);
}

/* Takes query. Part of a name is enough if only one test has it. */
static int fetch_test(json_t **history, struct cli *cli, const char *name, json_t *query, struct error *err)
{
    enum { MAX_SUGGESTIONS = 5 };
    json_object_update_new(query, json_pack("{s:o,s:o}", "name", json_text(name), "project",
                                            json_text(cli_text(cli, "project"))));
    int rc = cli_call(history, cli, "GET", "/api/v1/tests/history", NULL, json_incref(query), err);
    json_t *found = NULL;
    if (rc < 0 && err->code == ERR_NOT_FOUND)
        cli_call(&found, cli, "GET", "/api/v1/tests", NULL,
                 json_pack("{s:o,s:O,s:i}", "q", json_text(name), "project",
                           json_object_get(query, "project"), "limit", MAX_SUGGESTIONS),
                 err);
    const json_t *tests = json_object_get(found, "tests");
    if (json_array_size(tests) == 1) {
        json_object_set(query, "name", json_object_get(json_array_get(tests, 0), "name"));
        rc = cli_call(history, cli, "GET", "/api/v1/tests/history", NULL, json_incref(query), err);
    } else if (found) {
        GString *hint = g_string_new(json_array_size(tests) ? "; did you mean one of these?" : "");
        JSON_EACH (test, tests)
            g_string_append_printf(hint, "\n  %s", json_get_text(test, "name", ""));
        error_format(err, ERR_NOT_FOUND, "there is no cluster or test '%s'%s", name, hint->str);
        g_string_free(hint, TRUE);
    }
    json_decref(found);
    json_decref(query);
    return rc;
}

static int fetch(json_t **history, struct cli *cli, struct error *err)
{
    const char *subject = cli->arguments[0], *test = cli_text(cli, "test");
    if (!subject && !test)
        return error_set(err, ERR_USAGE, "expected a cluster's id or a test's name");
    if (subject) {
        json_t *query = cli_query(cli, query_options);
        json_object_set_new(query, "test", json_text(test));
        if (cli_call(history, cli, "GET", "/api/v1/clusters/%s/history", subject, query, err) == 0)
            return 0;
        if (test || err->code != ERR_NOT_FOUND)
            return -1;
    }
    return fetch_test(history, cli, subject ? subject : test, cli_query(cli, query_options), err);
}

static int run(struct cli *cli, struct error *err)
{
    json_t *history;
    if (listing_check_format(cli, err) < 0 || fetch(&history, cli, err) < 0)
        return -1;
    const json_t *ci = json_object_get(history, "ci") ? json_object_get(history, "ci") : history;
    if (cli->json)
        print_json(history);
    else if (cli_flag(cli, "csv"))
        print_csv(ci, cli_flag(cli, "commits"));
    else
        print_history(history, ci, cli_flag(cli, "commits"));
    json_decref(history);
    return 0;
}

const struct command command_history = {
    .name = "history",
    .usage = "[ID | TEST]",
    .summary =
        "Show how often a cluster or a test has failed, by day or by commit\n"
        "A rough rate comes from runs that stopped at a hit or served to choose a scenario, so it tends to be high.",
    .examples = "heisen history 3f2a --commits\n"
                "heisen history SocketTests.Accepts --days 14",
    .options = {query_options, options},
    .most_arguments = 1,
    .run = run,
};
