#include "daemon/common/config/project.h"

const char *const tracker_kind_names[] = {"", "github", "gitea", "forgejo", NULL};
const char *const source_kind_names[] = {"github", "azure", "jenkins", NULL};

static const struct field commands_fields[] = {
    FIELD(struct project_commands, build),
    FIELD(struct project_commands, stress),
    FIELD(struct project_commands, folder),
    FIELD(struct project_commands, build_on),
    FIELD(struct project_commands, test),
    FIELD(struct project_commands, neighbours),
    FIELD(struct project_commands, env),
    FIELD(struct project_commands, pass_codes),
    FIELD(struct project_commands, collect),
    FIELD(struct project_commands, outputs),
    FIELD(struct project_commands, labels),
    FIELD(struct project_commands, timeout_s, .key = "timeout"),
    FIELD(struct project_commands, build_timeout_s, .key = "build_timeout"),
    {0},
};

static const struct field match_fields[] = {
    FIELD(struct test_names, job),
    FIELD(struct test_names, test),
    FIELD(struct test_names, platform),
    {0},
};

static const struct field rule_fields[] = {
    FIELD_RECORD(struct project_rule, match, match_fields),
    FIELD(struct project_rule, written_match, .key = "match"),
    FIELD(struct project_rule, platform),
    {0},
};

static const struct field hunts_fields[] = {
    FIELD(struct hunts_config, automatic),
    FIELD(struct hunts_config, minimise),
    FIELD(struct hunts_config, budget_s, .key = "budget"),
    FIELD(struct hunts_config, daily_budget_s, .key = "daily_budget"),
    FIELD(struct hunts_config, at_once),
    FIELD(struct hunts_config, jobs),
    FIELD(struct hunts_config, measure_runs),
    {0},
};

static const struct field nightly_fields[] = {
    FIELD(struct nightly_config, tests),
    FIELD(struct nightly_config, scenarios),
    FIELD(struct nightly_config, platforms),
    FIELD(struct nightly_config, job),
    FIELD(struct nightly_config, runs),
    FIELD(struct nightly_config, budget_s, .key = "budget"),
    {0},
};

static const struct field endpoint_fields[] = {
    FIELD(struct endpoint, url),
    FIELD(struct endpoint, user),
    FIELD(struct endpoint, ca_file),
    FIELD(struct endpoint, token.env, .key = "token_env"),
    FIELD(struct endpoint, token.file, .key = "token_file"),
    {0},
};

static const struct field tracker_fields[] = {
    FIELD_ENUM(struct tracker_config, kind, tracker_kind_names),
    FIELD(struct tracker_config, repository),
    FIELD(struct tracker_config, lag_s, .key = "lag"),
    FIELD(struct tracker_config, pace_s, .key = "pace"),
    {0},
};

static const struct field triage_match_fields[] = {
    FIELD(struct triage_match, signature),
    FIELD(struct triage_match, file),
    FIELD(struct triage_match, test),
    FIELD(struct triage_match, job),
    FIELD(struct triage_match, platform),
    FIELD(struct triage_match, stress),
    {0},
};

static const struct field triage_rule_fields[] = {
    FIELD_RECORD(struct triage_rule, match, triage_match_fields),
    FIELD(struct triage_rule, labels),
    FIELD(struct triage_rule, assignees),
    {0},
};

static const struct field known_issues_fields[] = {
    FIELD(struct known_issues_config, import),
    FIELD(struct known_issues_config, write),
    FIELD(struct known_issues_config, label),
    {0},
};

static const struct field triage_fields[] = {
    FIELD_RECORD(struct triage_config, tracker, tracker_fields),
    FIELD(struct triage_config, automatic),
    FIELD(struct triage_config, interval_s, .key = "interval"),
    FIELD(struct triage_config, refresh_s, .key = "refresh"),
    FIELD(struct triage_config, window_s, .key = "window"),
    FIELD(struct triage_config, threshold),
    FIELD(struct triage_config, daily_cap),
    FIELD(struct triage_config, breakage),
    FIELD(struct triage_config, labels),
    FIELD(struct triage_config, assignees),
    FIELD_RECORD(struct triage_config, known_issues, known_issues_fields),
    {0},
};

static const struct field source_fields[] = {
    FIELD_RECORD(struct source_config, helix, endpoint_fields),
    FIELD(struct source_config, webhook_secret.env, .key = "webhook_secret_env"),
    FIELD(struct source_config, webhook_secret.file, .key = "webhook_secret_file"),
    FIELD(struct source_config, repository),
    FIELD(struct source_config, pipelines),
    FIELD(struct source_config, jobs),
    FIELD(struct source_config, artefacts),
    FIELD(struct source_config, passes),
    FIELD(struct source_config, interval_s, .key = "interval"),
    FIELD(struct source_config, backfill_s, .key = "backfill"),
    FIELD(struct source_config, max_file_mib),
    {0},
};

static const struct field project_fields[] = {
    FIELD(struct project, repository),
    FIELD(struct project, branches),
    FIELD(struct project, platforms),
    FIELD_RECORD(struct project, hunts, hunts_fields),
    FIELD_RECORD(struct project, nightly, nightly_fields),
    {0},
};

void triage_config_decode(struct triage_config *triage, const json_t *object)
{
    *triage = (struct triage_config){.tracker = {.lag_s = DURATION_UNSET, .pace_s = DURATION_UNSET},
                                     .written = object};
    record_decode(triage, triage_fields, object);
    record_decode(&triage->tracker.endpoint, endpoint_fields, json_object_get(object, "tracker"));
    triage->rules =
        record_decode_all(sizeof(struct triage_rule), triage_rule_fields, json_object_get(object, "rules"));
}

static struct project_commands decode_commands(const json_t *object)
{
    struct project_commands commands = {.timeout_s = DURATION_UNSET, .build_timeout_s = DURATION_UNSET};
    record_decode(&commands, commands_fields, object);
    return commands;
}

static GArray *decode_rules(const json_t *array)
{
    GArray *rules = record_decode_all(sizeof(struct project_rule), rule_fields, array);
    JSON_EACH (object, array)
        g_array_index(rules, struct project_rule, object_index).commands = decode_commands(object);
    return rules;
}

static GArray *decode_sources(const json_t *by_kind)
{
    GArray *sources = g_array_new(FALSE, FALSE, sizeof(struct source_config));
    for (enum source_kind kind = 0; source_kind_names[kind]; kind++)
        JSON_EACH (object, json_object_get(by_kind, source_kind_names[kind])) {
            struct source_config source = {.kind = kind};
            record_decode(&source, source_fields, object);
            record_decode(&source.endpoint, endpoint_fields, object);
            g_array_append_val(sources, source);
        }
    return sources;
}

void project_decode(struct project *project, const char *name, const json_t *object)
{
    *project = (struct project){
        .name = name,
        .commands = decode_commands(object),
        .rules = decode_rules(json_object_get(object, "rules")),
        .sources = decode_sources(json_object_get(object, "sources")),
        .nightly.configured = json_object_get(object, "nightly"),
    };
    record_decode(project, project_fields, object);
    triage_config_decode(&project->triage, json_object_get(object, "triage"));
}

void project_clear(void *data)
{
    struct project *project = data;
    g_array_unref(project->rules);
    g_array_unref(project->sources);
    g_array_unref(project->triage.rules);
}

static bool condition_holds(const char *pattern, const char *text)
{
    return !pattern || (text && g_regex_match_simple(pattern, text, 0, 0));
}

bool project_rule_matches(const struct project_rule *rule, const struct test_names *names)
{
    return condition_holds(rule->match.job, names->job) && condition_holds(rule->match.test, names->test) &&
           condition_holds(rule->match.platform, names->platform);
}

const char *project_platform(const struct project *project, const struct test_names *names)
{
    ARRAY_EACH (const struct project_rule, rule, project->rules)
        if (rule->platform && project_rule_matches(rule, names))
            return rule->platform;
    return NULL;
}
