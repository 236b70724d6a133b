#include <string.h>

#include "cli/client/connection.h"
#include "cli/commands/listing.h"
#include "cli/output/print.h"
#include "daemon/clusters/quarantines.h"

#define PATH "/api/v1/quarantines"

static const struct option_spec query_options[] = {
    {"project", "NAME", "Only in this project"},
    {"test", "NAME", "A test, in place of a cluster"},
    {"reason", "TEXT", "Why"},
    {"for", "DURATION", "How long, up to 90d (the project's setting, or 14d)"},
    {0},
};

static const struct option_spec options[] = {
    {"off", NULL, "Lift it"},
    {"export", NULL, "Print the names of the quarantined tests, one on a line, for a harness to skip"},
    {0},
};

static const struct column columns[] = {
    {"project", "PROJECT"},
    {"cluster", "CLUSTER"},
    {"test", "TEST"},
    {"until", "UNTIL"},
    {"by", "BY"},
    {"reason", "REASON"},
    {0},
};

static const struct listing listing = {PATH, "quarantines", columns, columns, "Nothing is quarantined."};

static void print_begun(const json_t *reply)
{
    struct quarantine quarantine = quarantine_decode(reply);
    print("%s is quarantined until %s, or until its fix is verified.\n",
          quarantine.cluster ? quarantine.cluster : quarantine.test, quarantine.until);
}

static void print_lifted(const json_t *reply)
{
    print("The quarantine is lifted.\n");
}

/* A name of several lines would make a harness skip other tests. */
static void print_tests(const json_t *reply)
{
    JSON_EACH (name, json_object_get(reply, "tests"))
        if (json_string_length(name) && !strchr(json_string_value(name), '\n'))
            print("%s\n", json_string_value(name));
}

static int run(struct cli *cli, struct error *err)
{
    bool has_subject = cli->arguments[0] || cli_text(cli, "test"), off = cli_flag(cli, "off");
    bool begins = has_subject && !off;
    if (has_subject ? cli_flag(cli, "export") : off)
        return error_set(err, ERR_USAGE, "--off needs a cluster or --test, and --export takes neither");
    if (begins && !cli_text(cli, "reason"))
        return error_set(err, ERR_USAGE, "say why, with --reason");
    if (!begins && (cli_text(cli, "reason") || cli_text(cli, "for")))
        return error_set(err, ERR_USAGE, "--reason and --for are for quarantining a cluster or a --test");
    json_t *query = cli_query(cli, query_options), *reply;
    if (cli_flag(cli, "export"))
        return cli_show(print_tests, cli, "GET", PATH "/tests", NULL, query, err);
    if (has_subject) {
        json_object_update_new(query, json_pack("{s:o,s:o}", "cluster", json_text(cli->arguments[0]), "by",
                                                json_text(g_get_user_name())));
        return cli_show(off ? print_lifted : print_begun, cli, off ? "DELETE" : "POST", PATH, NULL, query,
                        err);
    }
    if (listing_fetch(&reply, cli, &listing, query, err) < 0)
        return -1;
    listing_print(reply, cli, &listing);
    return 0;
}

const struct command command_quarantine = {
    .name = "quarantine",
    .usage = "[ID]",
    .summary = "Have `check` excuse a cluster or a test for a while; or list those that it excuses\n"
               "It is still counted and hunted. A failure of another kind in the same test is not excused.",
    .examples = "heisen quarantine 3f2a --reason 'blocks the release' --for 7d\n"
                "heisen quarantine --off 3f2a\n"
                "heisen quarantine --export > skip.txt",
    .options = {query_options, options, listing_options},
    .most_arguments = 1,
    .run = run,
};
