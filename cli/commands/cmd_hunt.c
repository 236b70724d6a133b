#include "cli/client/connection.h"
#include "cli/commands/fleet_hunt.h"
#include "cli/local/run.h"
#include "cli/output/hunt.h"
#include "cli/output/print.h"

enum { LOCAL_MEASURE_RUNS = 100 };

static const struct option_spec options[] = {
    {"good", "REV", "A commit where it failed less; by default, walk back to find one"},
    {"bad", "REV", "A commit where it fails (where CI last saw it)"},
    {"pull-request", NULL,
     "Let workers run --bad, a full commit id, although it is on none of the project's branches"},
    {"fixed", "REV", "Find the fix instead: a later commit where it no longer fails"},
    {"vary", "NAME", "Search the values of this variable of the project, instead of commits"},
    {"platform", "NAME", "Hunt on this platform (the failure's)"},
    {"fresh", NULL, "Use nothing that was measured before"},
    {"detach", NULL, "Start the hunt and return"},
    {"cancel", "HUNT", "Stop a hunt, keeping what it measured"},
    {"resume", "HUNT", "Go on with a hunt, adding --budget to its own"},
    {"local", NULL, "Run on this machine, in the current repository; implied by a test command"},
    {0},
};

static int hunt_on_fleet(json_t **hunt, struct cli *cli, struct error *err)
{
    const char *fixed = cli_text(cli, "fixed"), *bad = cli_text(cli, "bad");
    return fleet_hunt_run(hunt, cli, "/api/v1/clusters/%s/hunts", cli->arguments[0],
                          json_pack("{s:s,s:s*,s:s*,s:s*,s:s*,s:b,s:b,s:s*}", "goal",
                                    fixed ? "fix" : "culprit", "old", fixed ? bad : cli_text(cli, "good"),
                                    "new", fixed ? fixed : bad, "platform", cli_text(cli, "platform"),
                                    "budget", cli_text(cli, "budget"), "fresh", cli_flag(cli, "fresh"),
                                    "pull_request", cli_flag(cli, "pull-request"), "vary",
                                    cli_text(cli, "vary")),
                          err);
}

static int hunt_here(json_t **hunt, struct cli *cli, struct error *err)
{
    const char *bad = cli_text(cli, "bad");
    if (cli_text(cli, "fixed") || cli_text(cli, "vary") || cli_text(cli, "platform") ||
        cli_flag(cli, "detach"))
        return error_set(err, ERR_USAGE,
                         "--fixed, --vary, --platform and --detach are for the fleet; see `heisen bisect`");
    json_t *good = json_pack("[s*]", cli_text(cli, "good"));
    struct local_request request = {GOAL_CULPRIT,       cli->arguments[0], {bad ? bad : "HEAD", good},
                                    LOCAL_MEASURE_RUNS, .minimise = true,  .fresh = cli_flag(cli, "fresh")};
    int rc = local_run(hunt, cli, &request, err);
    json_decref(good);
    return rc;
}

static int act(json_t **hunt, struct cli *cli, struct error *err)
{
    const char *cancel = cli_text(cli, "cancel"), *resume = cli_text(cli, "resume");
    bool on_fleet;
    if (!!cancel + !!resume + !!cli->arguments[0] != 1)
        return error_set(err, ERR_USAGE, "expected a cluster's ID, or --cancel or --resume with a hunt's");
    if (cancel)
        return cli_call(hunt, cli, "POST", "/api/v1/hunts/%s/cancel", cancel, NULL, err);
    if (resume)
        return fleet_hunt_run(hunt, cli, "/api/v1/hunts/%s/resume", resume,
                              json_pack("{s:s*}", "budget", cli_text(cli, "budget")), err);
    if (fleet_hunt_wanted(&on_fleet, cli, err) < 0)
        return -1;
    return on_fleet ? hunt_on_fleet(hunt, cli, err) : hunt_here(hunt, cli, err);
}

static int run(struct cli *cli, struct error *err)
{
    json_t *hunt;
    if (act(&hunt, cli, err) < 0)
        return -1;
    if (cli->json) {
        print_json(hunt);
    } else {
        print_field("Hunt", "%" G_GINT64_FORMAT, json_get_int(hunt, "id", 0));
        print_hunt(hunt);
    }
    json_decref(hunt);
    return 0;
}

const struct command command_hunt = {
    .name = "hunt",
    .usage = "ID [-- TEST...]",
    .summary = "Have the fleet reproduce a cluster and find its culprit\n"
               "With no daemon running, this process does the work itself.",
    .examples = "heisen hunt 3f2a --budget 4h\n"
                "heisen hunt --resume 12 --budget 2h\n"
                "heisen hunt 3f2a --build make -- ./test_queue",
    .options = {options, run_options},
    .most_arguments = 1,
    .takes_test = true,
    .run = run,
};
