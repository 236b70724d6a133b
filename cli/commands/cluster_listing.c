#include "cli/commands/cluster_listing.h"

#include "daemon/views/cluster_list.h"

const struct option_spec cluster_filter_options[] = {
    {"project", "NAME", "Only this project"},
    {"state", "STATE,...", "seen, reproduced, blamed, hunting, fixed or muted; open is the first four"},
    {"arch", "ARCH", "Only what has failed on this arch"},
    {"branch", "NAME", "Only what has failed on this branch"},
    {"test", "WORDS", "Only what has failed a test with these in its name"},
    {"since", "AGE|DATE", "Only what was seen since then: 7d, 2026-01-31"},
    {"sort", "KEY", "impact, failures, last_seen, first_seen or id (impact: recent failures count most)"},
    {0},
};

static const struct column columns[] = {
    {"id", "CLUSTER"},
    {"state", "STATE"},
    {"failures", "FAILURES", CELL_NUMBER},
    {"trend", "30 DAYS", CELL_TREND},
    {"last_seen", "LAST SEEN", CELL_AGE},
    {"issue.number", "ISSUE", CELL_NUMBER, .optional = true},
    {"signature", "SIGNATURE"},
    {0},
};

static const struct column csv_columns[] = {
    {"id"},
    {"project"},
    {"state"},
    {"signature"},
    {"kind"},
    {"failures"},
    {"first_seen", .kind = CELL_AGE},
    {"last_seen", .kind = CELL_AGE},
    {"test"},
    {"ci_rate.platform", "ci_platform"},
    {"ci_rate.hits", "ci_hits"},
    {"ci_rate.passes", "ci_passes"},
    {"ci_rate.rate", "ci_rate"},
    {"ci_rate.interval.0", "ci_low"},
    {"ci_rate.interval.1", "ci_high"},
    {"rerun_rate.platform", "rerun_platform"},
    {"rerun_rate.stress", "rerun_stress"},
    {"rerun_rate.hits", "rerun_hits"},
    {"rerun_rate.passes", "rerun_passes"},
    {"rerun_rate.rate", "rerun_rate"},
    {"rerun_rate.interval.0", "rerun_low"},
    {"rerun_rate.interval.1", "rerun_high"},
    {"culprit.commit", "culprit"},
    {"issue.url", "issue"},
    {0},
};

const struct listing cluster_listing = {"/api/v1/clusters", "clusters", columns, csv_columns,
                                        "No cluster matches."};

int cluster_listing_run(struct cli *cli, const char *words, struct error *err)
{
    struct listing listing = cluster_listing;
    json_t *query = cli_query(cli, cluster_filter_options);
    if (words)
        listing.if_empty = "No cluster matches those words.";
    else if (json_object_size(query) == 0)
        listing.if_empty = "No clusters yet: `heisen ingest FILE` adds a log's failures.";
    json_object_set_new(query, "q", json_text(words));

    /* A report that arrives between two pages can lift a cluster past the cursor, in any order but that of ids. */
    const char *sort = cli_text(cli, "sort") ? cli_text(cli, "sort") : cluster_sorts[0];
    bool sorts_here = listing_is_whole(cli) && g_strv_contains(cluster_sorts, sort);
    if (sorts_here)
        json_object_set_new(query, "sort", json_string("id"));
    return listing_run(cli, &listing, query, sorts_here ? sort : NULL, err);
}
