#include <string.h>

#include "cli/commands/fleet_hunt.h"
#include "cli/local/run.h"
#include "cli/output/hunt.h"
#include "cli/output/print.h"

static const struct option_spec options[] = {
    {"commit", "REV",
     "The commit that should be free of the failure (HEAD; for the fleet, the branch's tip)"},
    {"bad", "REV", "A commit where it fails (where it was last reproduced)"},
    {"gate", NULL, "Exit with 1 unless it is fixed"},
    {"platform", "NAME", "Have the fleet verify on this platform (the failure's)"},
    {"fresh", NULL, "Use nothing that was measured before"},
    {"local", NULL, "Run on this machine, as a pull request must; implied by a test command"},
    {0},
};

static int verify_on_fleet(json_t **hunt, struct cli *cli, struct error *err)
{
    return fleet_hunt_run(hunt, cli, "/api/v1/clusters/%s/hunts", cli->arguments[0],
                          json_pack("{s:s,s:s*,s:s*,s:s*,s:s*,s:b}", "goal", "verify", "old",
                                    cli_text(cli, "bad"), "new", cli_text(cli, "commit"), "platform",
                                    cli_text(cli, "platform"), "budget", cli_text(cli, "budget"), "fresh",
                                    cli_flag(cli, "fresh")),
                          err);
}

static int verify_here(json_t **hunt, struct cli *cli, struct error *err)
{
    const char *commit = cli_text(cli, "commit");
    json_t *bad = json_pack("[s]", cli_text(cli, "bad"));
    struct local_request request = {
        GOAL_VERIFY, cli->arguments[0], {commit ? commit : "HEAD", bad}, .fresh = cli_flag(cli, "fresh")};
    int rc = local_run(hunt, cli, &request, err);
    json_decref(bad);
    return rc;
}

static int run(struct cli *cli, struct error *err)
{
    json_t *hunt;
    bool on_fleet = false;
    if ((cli->arguments[0] && fleet_hunt_wanted(&on_fleet, cli, err) < 0) ||
        (on_fleet ? verify_on_fleet : verify_here)(&hunt, cli, err) < 0)
        return -1;
    (cli->json ? print_json : print_hunt)(hunt);
    bool fixed = strcmp(json_get_text(hunt, "verdict", ""), "fixed") == 0;
    json_decref(hunt);
    return cli_flag(cli, "gate") && !fixed ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct command command_verify = {
    .name = "verify",
    .usage = "[ID] [-- TEST...]",
    .summary = "Check that a commit fixes a cluster\n"
               "It runs until a bug that was still there would have shown, with 95% probability.",
    .examples = "heisen verify 3f2a --commit 9c1e44d\n"
                "heisen verify 3f2a --local --gate\n"
                "heisen verify --bad main --build make -- ./test_queue",
    .options = {options, run_options},
    .most_arguments = 1,
    .takes_test = true,
    .run = run,
};
