#include <inttypes.h>

#include "base/files/tree.h"
#include "cli/client/connection.h"
#include "cli/client/uploads.h"
#include "cli/output/print.h"
#include "core/plural.h"
#include "daemon/hunts/wording.h"
#include "daemon/intake/reports/explain.h"

static void print_fields(json_t *fields)
{
    const char *name, *label = "Made of";
    json_t *value;
    json_object_foreach (fields, name, value) {
        char **parts = json_to_strv(value);
        char *text = json_is_string(value) ? g_strdup(json_string_value(value)) : g_strjoinv(" < ", parts);
        print_field(label, "%s: %s", name, text);
        label = "";
        g_free(text);
        g_strfreev(parts);
    }
}

static void print_failure(struct explained_failure failure)
{
    int64_t first = json_integer_value(json_array_get(failure.lines, 0)),
            last = json_integer_value(json_array_get(failure.lines, 1));
    print_to(stdout, INK_BOLD, "\n%s\n", failure.signature);
    if (first)
        print_field("Rule", "%s, on lines %" PRId64 " to %" PRId64, failure.rule ? failure.rule : "", first,
                    last);
    else
        print_field("Rule", "%s", failure.rule ? failure.rule : "none");
    print_fields((json_t *)failure.fields);
    print_field("Key", "%s%s%s", failure.key, failure.weak ? " (weak: other bugs may share it)" : "",
                failure.infrastructure ? " (infrastructure: never hunted)" : "");
    print_field("Cluster", "%s", failure.cluster ? failure.cluster : "none yet");
    char *stress = wording_list(failure.stress);
    print_field("Test", "%s", failure.test ? failure.test : "");
    print_field("Platform", "%s", failure.platform ? failure.platform : "");
    print_field("Stress", "%s", stress);
    print_field("Evidence", "%s", failure.excerpt);
    g_free(stress);
}

static void print_report(void *unused, const struct cli *cli, json_t *report)
{
    if (cli->json) {
        print_json(report);
        return;
    }
    size_t count = json_array_size(json_object_get(report, "failures"));
    print("%s: %zu failure%s\n", json_get_text(report, "file", ""), count, plural(count));
    print_field("No test", "%s", json_get_text(report, "no_test_ran", ""));
    JSON_EACH (failure, json_object_get(report, "failures"))
        print_failure(explained_failure_decode(failure));
}

/* Only clusters' ids come from the database, so an empty one will do where the default cannot be opened, as in a
 * read-only home. Returns its folder, or NULL; free it with g_free(). */
static char *borrow_database(struct cli *cli)
{
    struct app *app;
    struct error why;
    if (cli_server(cli) || cli_database(cli) || cli_app(&app, cli, &why) == 0 || cli->app)
        return NULL;
    char *folder = g_dir_make_tmp("heisen-XXXXXX", NULL);
    if (folder)
        json_object_set_new(cli->options, "db", json_sprintf("%s/heisen.db", folder));
    if (folder && cli_app(&app, cli, &(struct error){0}) == 0)
        print_to(stderr, INK_PLAIN, "heisen: no cluster is looked up: %s\n", why.message);
    return folder;
}

static int run(struct cli *cli, struct error *err)
{
    char *scratch = borrow_database(cli);
    int bad_files = uploads_send(cli, "/api/v1/explain", NULL, print_report, NULL, err);
    if (scratch && tree_empty(scratch, NULL, &(struct error){0}) == 0)
        remove(scratch);
    g_free(scratch);
    return MIN(bad_files, EXIT_FAILURE);
}

const struct command command_explain = {
    .name = "explain",
    .usage = "FILE|DIR|-...",
    .summary = "Show which rule matches which lines, and what each signature is made of\n"
               "Nothing is stored.",
    .examples = "heisen explain ci.log\n"
                "heisen explain --config heisen.yaml --failed ci.log",
    .options = {origin_options},
    .least_arguments = 1,
    .most_arguments = COMMAND_ANY_NUMBER,
    .run = run,
};
