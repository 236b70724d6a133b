#include "cli/local/run.h"
#include "cli/output/hunt.h"
#include "cli/output/print.h"

static const struct option_spec options[] = {
    {"good", "REV", "A commit where it failed less, or never; by default, walk back to find one",
     .repeats = true},
    {"bad", "REV", "A commit where it fails (HEAD)"},
    {"fixed", "REV", "Find the fix instead: a commit after --bad where it no longer fails"},
    {"values", "NAME=GOOD,...,BAD",
     "Search these values of a variable instead of commits, such as compilers"},
    {"minimise", NULL, "Also find the fewest settings that keep the failure"},
    {"fresh", NULL, "Use nothing that was measured before"},
    {0},
};

static int run(struct cli *cli, struct error *err)
{
    const char *bad = cli_text(cli, "bad"), *fixed = cli_text(cli, "fixed");
    struct local_request request = {
        .goal = GOAL_CULPRIT,
        .cluster_id = cli->arguments[0],
        .ends = {bad ? bad : "HEAD", json_object_get(cli->options, "good")},
        .minimise = cli_flag(cli, "minimise"),
        .fresh = cli_flag(cli, "fresh"),
    };
    if (fixed && (!bad || request.ends.old))
        return error_set(err, ERR_USAGE, "--fixed goes with --bad, and without --good");
    json_t *failing = json_pack("[o]", json_text(bad));
    if (fixed) {
        request.goal = GOAL_FIX;
        request.ends = (struct ends){fixed, failing};
    }
    json_t *hunt = NULL;
    int rc = local_run(&hunt, cli, &request, err);
    if (rc == 0)
        (cli->json ? print_json : print_hunt)(hunt);
    json_decref(hunt);
    json_decref(failing);
    return rc;
}

const struct command command_bisect = {
    .name = "bisect",
    .usage = "[ID] [-- TEST...]",
    .summary = "Find the commit that made a test flaky, on this machine\n"
               "It works in checkouts of its own. Ctrl-C stops it, and the same command resumes.",
    .examples = "heisen bisect -- pytest tests/test_cache.py\n"
                "heisen bisect --good v2.1 --build 'make -j8' --like ci.log --stress host -- ./test_queue\n"
                "heisen bisect --bad v2.1 --fixed main -- go test ./queue -run TestDrain",
    .options = {options, run_options},
    .most_arguments = 1,
    .takes_test = true,
    .run = run,
};
