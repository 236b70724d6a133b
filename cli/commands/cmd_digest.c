#include <inttypes.h>

#include "cli/client/connection.h"
#include "cli/output/print.h"
#include "core/issue/markdown.h"
#include "core/plural.h"

static const struct option_spec options[] = {
    {"project", "NAME", "Only this project"},
    {"since", "DURATION", "How far back to look (24h)"},
    {0},
};

static const struct {
    const char *key, *title;
} sections[] = {
    {"back", "Came back"},
    {"nights", "Nights that ran little"},
    {"new", "New"},
    {"worse", "Worse"},
    {"stalled", "Stalled"},
    {"capped", "Not filed, because of the daily cap"},
    {"culprits", "Culprits found"},
    {"fixed", "Fixed"},
};

static void print_span(const char *before, const char *text)
{
    if (!text)
        return;
    GString *span = g_string_new(before);
    markdown_span(span, text);
    print("%s", span->str);
    g_string_free(span, TRUE);
}

static void print_entry(const json_t *entry)
{
    const char *project = json_get_text(entry, "project", "");
    if (json_object_get(entry, "night"))
        print("- Night %" PRId64 " (%s) finished %" PRId64 " of %" PRId64 " cell%s",
              json_get_int(entry, "night", 0), project, json_get_int(entry, "finished", 0),
              json_get_int(entry, "cells", 0), plural(json_get_int(entry, "cells", 0)));
    else
        print("- %s (%s)", json_get_text(entry, "cluster", ""), project);
    print_span(" ", json_get_text(entry, "signature", NULL));
    if (json_object_get(entry, "failures"))
        print(": %" PRId64 " failure%s", json_get_int(entry, "failures", 0),
              plural(json_get_int(entry, "failures", 0)));
    if (json_object_get(entry, "failures_before"))
        print(", against %" PRId64 " in the seven periods before", json_get_int(entry, "failures_before", 0));
    if (json_object_get(entry, "culprit"))
        print(": since %.12s", json_get_text(entry, "culprit", ""));
    if (json_object_get(entry, "commit"))
        print(": verified at %.12s", json_get_text(entry, "commit", ""));
    print_span(": ", json_get_text(entry, "note", NULL));
    print("\n");
}

static void print_digest(const json_t *digest)
{
    GDateTime *since = g_date_time_new_from_unix_utc(json_get_int(digest, "since", 0));
    char *date = g_date_time_format(since, "%F %R UTC");
    bool quiet = true;
    print("# Flaky failures since %s\n", date);
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
        JSON_EACH (entry, json_object_get(digest, sections[i].key)) {
            if (entry_index == 0)
                print("\n## %s\n\n", sections[i].title);
            print_entry(entry);
            quiet = false;
        }
        int64_t omitted = json_get_int(json_object_get(digest, "omitted"), sections[i].key, 0);
        if (omitted)
            print("- and %" PRId64 " more\n", omitted);
    }
    if (quiet)
        print("\nNothing is new, worse, fixed, capped or stalled.\n");
    g_free(date);
    g_date_time_unref(since);
}

static int run(struct cli *cli, struct error *err)
{
    return cli_show(print_digest, cli, "GET", "/api/v1/digest", NULL, cli_query(cli, options), err);
}

const struct command command_digest = {
    .name = "digest",
    .summary = "Write the morning's summary in Markdown, bad news first",
    .examples = "heisen digest --project runtime --since 3d",
    .options = {options},
    .run = run,
};
