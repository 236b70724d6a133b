#include <inttypes.h>
#include <string.h>

#include "cli/client/connection.h"
#include "cli/output/print.h"
#include "core/plural.h"

static const struct option_spec options[] = {
    {"project", "NAME", "Check only this project"},
    {0},
};

/* Other commands stop at a bad configuration, but doctor reports it as a finding. NULL if it is good. */
static json_t *examine_file(const struct cli *cli)
{
    struct config *config = NULL;
    struct error why;
    bool is_bad =
        !cli_server(cli) && cli_config_path(cli) &&
        (config_load(&config, cli_config_path(cli), &why) < 0 || config_check_rules(config, &why) < 0);
    config_unref(config);
    return is_bad ? json_pack("{s:i,s:[{s:n,s:s,s:s,s:s,s:s}]}", "problems", 1, "findings", "project",
                              "subject", "configuration", "level", "problem", "text", why.message, "mend",
                              "Correct the file; the rest can be checked only then.")
                  : NULL;
}

static void print_finding(const json_t *finding)
{
    const char *level = json_get_text(finding, "level", ""),
               *project = json_get_text(finding, "project", NULL);
    enum ink ink = strcmp(level, "ok") == 0 ? INK_GREEN : strcmp(level, "note") == 0 ? INK_YELLOW : INK_RED;
    print_to(stdout, ink, "%-9s", level);
    print_to(stdout, INK_BOLD, "%s%s%s: ", project ? project : "", project ? " " : "",
             json_get_text(finding, "subject", ""));
    print("%s\n", json_get_text(finding, "text", ""));
    if (json_get_text(finding, "mend", NULL))
        print("%-9s%s\n", "", json_get_text(finding, "mend", ""));
}

static int run(struct cli *cli, struct error *err)
{
    json_t *reply = examine_file(cli);
    if (!reply && cli_call(&reply, cli, "POST", "/api/v1/doctor", NULL, cli_query(cli, options), err) < 0)
        return -1;
    int64_t problems = json_get_int(reply, "problems", 0);
    if (cli->json) {
        print_json(reply);
    } else {
        JSON_EACH (finding, json_object_get(reply, "findings"))
            print_finding(finding);
        print("\n%" PRId64 " problem%s.\n", problems, plural(problems));
    }
    json_decref(reply);
    return problems ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct command command_doctor = {
    .name = "doctor",
    .summary = "Check the configuration, repositories, trackers, sources and workers\n"
               "It tries the test rules on stored failures, and exits with 1 if it finds a problem.",
    .examples = "heisen doctor --config heisen.yaml\n"
                "heisen doctor --server https://heisen.example.org --project runtime",
    .options = {options},
    .run = run,
};
