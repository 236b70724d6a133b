#include <inttypes.h>
#include <string.h>

#include "cli/client/connection.h"
#include "cli/output/print.h"
#include "daemon/common/remote/timestamp.h"
#include "daemon/intake/sources/poller.h"

enum { CHECK_INTERVAL_US = 100 * 1000, PROGRESS_INTERVAL_S = 15 };

static const struct option_spec choice_options[] = {
    {"project", "NAME", "Only this project's sources"},
    {"source", "TEXT", "Only the sources with this in their name"},
    {0},
};

static const struct option_spec backfill_options[] = {
    {"since", "WHEN", "How far back to backfill: a date such as 2026-01-31 (UTC), or an age such as 30d"},
    {0},
};

static bool any_has(const json_t *reply, const char *key)
{
    JSON_EACH (source, json_object_get(reply, "sources"))
        if (json_get_bool(source, key) || json_get_text(source, key, NULL))
            return true;
    return false;
}

static int show(json_t **reply, struct cli *cli, struct error *err)
{
    return cli_call(reply, cli, "GET", "/api/v1/sources", NULL, cli_query(cli, choice_options), err);
}

static void print_progress(const json_t *reply, bool is_ours)
{
    JSON_EACH (source, json_object_get(reply, "sources"))
        if (json_get_bool(source, "polling"))
            print_to(stderr, INK_DIM, "%s: %" PRId64 " of %" PRId64 " runs to go%s\n",
                     json_get_text(source, "name", ""), json_get_int(source, "waiting", 0),
                     json_get_int(source, "runs", 0),
                     is_ours ? "" : "; waiting for the heisen that polls this database");
}

/* With no daemon to do the polling, this process does. */
static int poll_and_wait(json_t **reply, struct cli *cli, struct error *err)
{
    json_t *query = cli_query(cli, choice_options);
    json_object_update_new(query, cli_query(cli, backfill_options));
    struct poller poller = {.only_asked = true};
    const atomic_bool stopping = false;
    int rc = cli_call(reply, cli, "POST", "/api/v1/sources/poll", NULL, query, err);
    if (rc == 0 && !cli_server(cli))
        rc = cli_app(&poller.app, cli, err) < 0 ? -1 : app_check_rules(poller.app, err);
    for (time_t shown_at = time(NULL); rc == 0 && any_has(*reply, "polling");) {
        if (time(NULL) - shown_at >= PROGRESS_INTERVAL_S) {
            print_progress(*reply, poller.has_claim);
            shown_at = time(NULL);
        }
        g_clear_pointer(reply, json_decref);
        rc = poller.app ? poller_round(&poller, &stopping, err) : 0;
        if (!poller.has_claim)
            g_usleep(CHECK_INTERVAL_US);
        if (rc == 0)
            rc = show(reply, cli, err);
    }
    poller_clear(&poller);
    return rc;
}

static void print_time(const json_t *source, const char *key, const char *label, const char *lead)
{
    json_t *text = timestamp_text(json_get_int(source, key, 0));
    if (json_get_int(source, key, 0))
        print_field(label, "%s%s", lead, json_string_value(text));
    json_decref(text);
}

static void print_source(const json_t *source)
{
    print_to(stdout, INK_BOLD, "%s", json_get_text(source, "name", ""));
    print_to(stdout, INK_DIM, "  %s, project %s\n", json_get_text(source, "kind", ""),
             json_get_text(source, "project", ""));
    if (!json_get_int(source, "polled_at", 0))
        print_field("polled", "never");
    print_time(source, "polled_at", "polled", "");
    print_time(source, "since", "since", "");
    print_time(source, "sweeping_at", "sweep", "back to ");
    print_time(source, "paused_until", "paused", "until ");
    int64_t waiting = json_get_int(source, "waiting", 0);
    print_field("runs", "%" PRId64 " read, %" PRId64 " waiting", json_get_int(source, "runs", 0) - waiting,
                waiting);
    if (json_get_text(source, "error", NULL))
        print_field("error", "%s", json_get_text(source, "error", ""));
    if (json_get_int(source, "skipped", 0))
        print_field("skipped", "%" PRId64 " in all", json_get_int(source, "skipped", 0));
    JSON_EACH (file, json_object_get(source, "last_skipped"))
        print_field("", "%s: %s: %s", json_get_text(file, "run", ""), json_get_text(file, "file", ""),
                    json_get_text(file, "why", ""));
}

static void print_sources(const json_t *sources)
{
    if (!json_array_size(sources))
        print("No sources: a project's `sources` in the configuration names the CI services to poll.\n");
    JSON_EACH (source, sources) {
        print("%s", source_index ? "\n" : "");
        print_source(source);
    }
}

static int run(struct cli *cli, struct error *err)
{
    const char *action = cli->arguments[0], *when = cli_text(cli, "since");
    if (when ? g_strcmp0(action, "backfill") != 0 : action && strcmp(action, "poll") != 0)
        return error_set(err, ERR_USAGE, "expected %s", command_sources.usage);
    json_t *reply = NULL;
    int rc = action ? poll_and_wait(&reply, cli, err) : show(&reply, cli, err);
    if (rc == 0 && cli->json)
        print_json(reply);
    else if (rc == 0)
        print_sources(json_object_get(reply, "sources"));
    if (rc == 0 && action && any_has(reply, "error"))
        rc = EXIT_FAILURE;
    json_decref(reply);
    return rc;
}

const struct command command_sources = {
    .name = "sources",
    .usage = "[poll | backfill --since WHEN]",
    .summary = "Show, poll or backfill the CI services that projects read from",
    .examples = "heisen sources\n"
                "heisen sources poll --project runtime\n"
                "heisen sources backfill --since 2026-01-31 --source github",
    .options = {choice_options, backfill_options},
    .most_arguments = 1,
    .run = run,
};
