#include <inttypes.h>
#include <string.h>

#include "cli/client/connection.h"
#include "cli/commands/cluster_listing.h"
#include "cli/output/cluster.h"
#include "cli/output/print.h"

static const struct option_spec options[] = {
    {"words", NULL, "Look for the argument as text, even if a file has that name"},
    {0},
};

static void print_matches(const json_t *reply)
{
    const json_t *failures = json_object_get(reply, "failures"), *similar = json_object_get(reply, "similar");
    if (json_array_size(failures) == 0)
        print(json_array_size(similar)
                  ? "The text shows no failure by itself, but is part of some evidence.\n"
                  : "Nothing failed in this log.\n");
    JSON_EACH (failure, failures) {
        print_to(stdout, INK_BOLD, "%s%s\n", failure_index ? "\n" : "",
                 json_get_text(failure, "signature", ""));
        if (json_get_text(failure, "test", NULL))
            print_field("Test", "%s", json_get_text(failure, "test", ""));
        if (json_array_size(json_object_get(failure, "clusters")) == 0)
            print_field("Cluster", "none: this failure is new");
        JSON_EACH (cluster, json_object_get(failure, "clusters"))
            print_cluster_summary(cluster);
    }
    int64_t more = json_get_int(reply, "total", 0) - (int64_t)json_array_size(failures);
    if (more > 0)
        print("\nThe log has %" PRId64 " more; `heisen explain` lists them all.\n", more);
    JSON_EACH (cluster, similar) {
        print_to(stdout, INK_BOLD, "\nSimilar: %s\n", json_get_text(cluster, "signature", ""));
        print_cluster_summary(cluster);
    }
}

/* Each cluster once, as a search for words gives them. */
static json_t *matched_clusters(const json_t *reply)
{
    json_t *seen = json_object(), *clusters = json_array();
    JSON_EACH (failure, json_object_get(reply, "failures"))
        JSON_EACH (cluster, json_object_get(failure, "clusters")) {
            const char *id = json_get_text(cluster, "id", "");
            if (!json_object_get(seen, id))
                json_array_append(clusters, cluster);
            json_object_set_new(seen, id, json_true());
        }
    json_decref(seen);
    return clusters;
}

/* The argument is "-", a file's name, or the text itself. */
static FILE *open_log(const char *argument)
{
    if (strchr(argument, '\n'))
        return fmemopen((char *)argument, strlen(argument), "r");
    return strcmp(argument, "-") == 0 ? stdin : fopen(argument, "rbe");
}

static int post_log(json_t **reply, struct cli *cli, const char *name, struct error *err)
{
    json_t *query = cli_query(cli, cluster_filter_options);
    FILE *file = NULL;
    int rc;
    if (json_object_size(query) > (cli_text(cli, "project") ? 1 : 0) || cli_text(cli, "limit"))
        rc = error_set(err, ERR_USAGE, "of the filters, only --project goes with a log");
    else if (!(file = open_log(name)))
        rc = error_from_errno(err, "%s", name);
    else
        rc = cli_send(reply, cli, &(struct api_call){"POST", "/api/v1/search", query, .file = file}, err);
    if (file && file != stdin)
        fclose(file);
    json_decref(query);
    return rc;
}

static int search_log(struct cli *cli, const char *name, struct error *err)
{
    json_t *reply;
    if (listing_check_format(cli, err) < 0 || post_log(&reply, cli, name, err) < 0)
        return -1;
    if (cli->json || cli_flag(cli, "csv")) {
        json_object_set_new(reply, "clusters", matched_clusters(reply));
        listing_print(reply, cli, &cluster_listing);
    } else {
        print_matches(reply);
        json_decref(reply);
    }
    return 0;
}

static int run(struct cli *cli, struct error *err)
{
    const char *first = cli->arguments[0];
    bool is_log = strcmp(first, "-") == 0 || strchr(first, '\n') ||
                  (g_file_test(first, G_FILE_TEST_EXISTS) && !g_file_test(first, G_FILE_TEST_IS_DIR));
    if (is_log && !cli->arguments[1] && !cli_flag(cli, "words"))
        return search_log(cli, first, err);
    char *words = g_strjoinv(" ", cli->arguments);
    int rc = cluster_listing_run(cli, words, err);
    g_free(words);
    return rc;
}

const struct command command_search = {
    .name = "search",
    .usage = "WORD... | LOG | -",
    .summary = "Find clusters by their words, or find those of a log's failures\n"
               "The log is not stored.",
    .examples = "heisen search connection reset\n"
                "heisen search build.log",
    .options = {options, cluster_filter_options, listing_options},
    .least_arguments = 1,
    .most_arguments = COMMAND_ANY_NUMBER,
    .run = run,
};
