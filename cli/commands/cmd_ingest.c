#include <inttypes.h>

#include "cli/client/uploads.h"
#include "cli/output/print.h"
#include "core/plural.h"
#include "daemon/intake/reports/explain.h"

static void print_report(void *unused, const struct cli *cli, json_t *report)
{
    if (cli->json) {
        print_json(report);
        return;
    }
    const json_t *failures = json_object_get(report, "failures");
    size_t count = json_array_size(failures);
    print_to(stdout, INK_BOLD, "%s", json_get_text(report, "file", ""));
    print(": %zu failure%s", count, plural(count));
    int64_t tests = json_get_int(report, "tests", 0), failed = json_get_int(report, "failed", 0);
    if (tests > failed)
        print("; %" PRId64 " tests, %" PRId64 " failed, %" PRId64 " skipped", tests, failed,
              json_get_int(report, "skipped", 0));
    print("\n");
    JSON_EACH (item, failures) {
        struct explained_failure failure = explained_failure_decode(item);
        print_to(stdout, INK_YELLOW, "  %s", failure.cluster ? failure.cluster : "");
        print("  %s", failure.signature);
        if (failure.test)
            print_to(stdout, INK_DIM, "  [%s]", failure.test);
        print("\n");
    }
}

static int run(struct cli *cli, struct error *err)
{
    int bad_files = uploads_send(cli, "/api/v1/reports", NULL, print_report, NULL, err);
    return MIN(bad_files, EXIT_FAILURE);
}

const struct command command_ingest = {
    .name = "ingest",
    .usage = "FILE|DIR|-...",
    .summary = "Store logs and result files, and cluster their failures\n"
               "Inside a CI job, the commit, branch, job, run, attempt and URL come from its environment.",
    .examples = "heisen ingest build/test-results/\n"
                "make check 2>&1 | heisen ingest --commit HEAD --job nightly -",
    .options = {origin_options, upload_options},
    .least_arguments = 1,
    .most_arguments = COMMAND_ANY_NUMBER,
    .run = run,
};
