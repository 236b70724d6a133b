/* One project of the configuration. The files in schema/ say what each setting means.
 *
 * Defaults are filled in, and a setting that has none and is not given is NULL. Lists of names are JSON arrays
 * of strings, which is how they go on to queries and jobs. All of it is borrowed from the struct config. */
#pragma once

#include "base/record.h"

/* For a duration that is not given and has no default. */
#define DURATION_UNSET (-1.0)

/* How to build and run tests. The project has a set of these, and each of its rules can override any. */
struct project_commands {
    const char *build, *stress, *folder, *build_on;
    const json_t *test, *neighbours, *list_tests; /* words, or one shell line */
    const json_t *env, *pass_codes, *collect, *outputs, *labels;
    double timeout_s, build_timeout_s; /* or DURATION_UNSET */
};

/* Any of them may be NULL. */
struct test_names {
    const char *job, *test, *platform;
};

struct project_rule {
    struct test_names match;     /* regular expressions */
    const json_t *written_match; /* the same, for display */
    const char *platform;
    struct project_commands commands;
};

struct hunts_config {
    bool automatic, minimise;
    double budget_s, daily_budget_s;
    int at_once, jobs, measure_runs;
};

struct nightly_config {
    bool configured;
    const json_t *tests, *scenarios, *platforms;
    const char *job;
    int runs;
    double budget_s;
};

/* Where a secret is kept: the settings NAME_env and NAME_file. */
struct secret_place {
    const char *env, *file;
};

/* How to reach an outside service. Its paths are as written, so they may be relative to the config's folder. */
struct endpoint {
    const char *url, *user, *ca_file;
    struct secret_place token;
    const char *app_id; /* of a GitHub App, instead of a token */
    struct secret_place app_key;
};

enum tracker_kind { TRACKER_NONE, TRACKER_GITHUB, TRACKER_GITEA, TRACKER_FORGEJO };
extern const char *const tracker_kind_names[];

struct tracker_config {
    enum tracker_kind kind;
    struct endpoint endpoint;
    const char *repository;
    double lag_s, pace_s; /* or DURATION_UNSET */
};

struct triage_rule {
    struct triage_match {
        const char *signature, *file, *test, *job, *platform, *stress; /* regular expressions */
    } match;
    const json_t *labels, *assignees;
};

struct triage_config {
    struct tracker_config tracker;
    bool automatic;
    double interval_s, refresh_s, window_s;
    int threshold, daily_cap;
    int64_t breakage;
    const json_t *labels, *assignees;
    const char *steady_label;
    bool codeowners, commands;
    GArray *rules; /* of struct triage_rule */
    struct known_issues_config {
        bool import, write;
        const char *label;
    } known_issues;
    const json_t *written; /* the whole section, only for noticing that it has changed */
};

enum source_kind { SOURCE_GITHUB, SOURCE_AZURE, SOURCE_JENKINS };
extern const char *const source_kind_names[];

struct source_config {
    enum source_kind kind;
    struct endpoint endpoint, helix;
    struct secret_place webhook_secret;
    const char *repository;
    const char *pipelines, *jobs, *artefacts; /* regular expressions */
    bool passes;
    double interval_s, backfill_s;
    int64_t max_file_mib;
};

struct webhook_config {
    const char *name;
    struct secret_place url, secret;
    const char *ca_file;
    enum webhook_format { WEBHOOK_JSON, WEBHOOK_SLACK } format;
    const json_t *events;
};

enum { QUARANTINE_DEFAULT_S = 14 * 24 * 3600 };

struct quarantine_config {
    double duration_s;
    int threshold; /* 0 if there is no policy */
    int at_once;
};

/* Besides its commit, what a run of the project was made with: a companion repository or a variable. */
struct project_part {
    const char *name;       /* a companion's is its folder in the checkout */
    const char *pattern;    /* finds the revision or value in a log */
    const char *repository; /* NULL for a variable */
    const json_t *branches, *values;
};

/* The name under which a report's versions hold what commit_pattern found. No part can have it. */
#define VERSION_OF_COMMIT "the commit"

struct project {
    const char *name, *repository;
    const char *commit_pattern;
    GArray *parts; /* of struct project_part */
    const json_t *branches, *platforms;
    struct project_commands commands;
    GArray *rules;    /* of struct project_rule */
    GArray *sources;  /* of struct source_config, in the order of their kinds */
    GArray *webhooks; /* of struct webhook_config */
    struct hunts_config hunts;
    struct nightly_config nightly;
    struct triage_config triage;
    struct quarantine_config quarantine;
};

/* object has passed its schema, and must outlive the result. */
void project_decode(struct project *project, const char *name, const json_t *object);
/* data is a struct project. */
void project_clear(void *data);
/* The same for a triage section alone. Free its rules with g_array_unref(). */
void triage_config_decode(struct triage_config *triage, const json_t *object);

/* For a regular expression in the settings. A NULL pattern allows anything, and NULL text matches no pattern. */
bool pattern_allows(const char *pattern, const char *text);
bool project_rule_matches(const struct project_rule *rule, const struct test_names *names);
/* The platform of the first matching rule that has one, or NULL. */
const char *project_platform(const struct project *project, const struct test_names *names);
