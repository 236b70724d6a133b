#include <inttypes.h>

#include "cli/connection.h"
#include "cli/hunt_output.h"
#include "cli/output.h"

enum { MAX_SHOWN_TESTS = 5 };

static void print_cluster(const json_t *cluster)
{
    print_to(stdout, INK_BOLD, "%s\n\n", json_get_text(cluster, "signature", ""));
    print_field("Cluster", "%s in %s%s", json_get_text(cluster, "id", ""),
                json_get_text(cluster, "project", ""), json_get_bool(cluster, "muted") ? ", muted" : "");
    print_field("Failures", "%" PRId64 " in CI, %" PRId64 " in reruns", json_get_int(cluster, "failures", 0),
                json_get_int(cluster, "rerun_failures", 0));
    JSON_EACH (test, json_object_get(cluster, "tests"))
        if (test_index < MAX_SHOWN_TESTS)
            print_field(test_index ? "" : "Tests", "%s", json_get_text(test, "name", ""));
    print_rates(json_object_get(cluster, "rates"));
    JSON_EACH (hunt, json_object_get(cluster, "hunts")) {
        print("\n");
        print_field("Hunt", "%" PRId64 " (%s) on %s", json_get_int(hunt, "id", 0),
                    json_get_text(hunt, "goal", ""), json_get_text(hunt, "platform", ""));
        print_hunt_findings(hunt);
    }
    const char *excerpt = json_get_text(json_object_get(cluster, "evidence"), "excerpt", NULL);
    if (excerpt) {
        print("\n");
        print_field("Evidence", "%s", excerpt);
    }
    print_command(json_get_text(cluster, "command", NULL));
}

static int run(struct cli *cli, struct error *err)
{
    json_t *cluster;
    if (cli_call(&cluster, cli, "GET", "/api/v1/clusters/%s", cli->arguments[0], NULL, err) < 0)
        return -1;
    if (cli->json)
        print_json(cluster);
    else
        print_cluster(cluster);
    json_decref(cluster);
    return 0;
}

const struct command command_show = {
    .name = "show",
    .usage = "ID",
    .summary = "Show a cluster: its rates, its culprit, and how to reproduce it",
    .examples = "heisen show 3f2a",
    .least_arguments = 1,
    .most_arguments = 1,
    .run = run,
};
