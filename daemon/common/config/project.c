#include "daemon/common/config/project.h"

const char *const tracker_kind_names[] = {"", "github", "gitea", "forgejo", NULL};
const char *const source_kind_names[] = {"github", "azure", "jenkins", NULL};

static const struct field commands_fields[] = FIELDS(
    struct project_commands, build, stress, folder, build_on, test, neighbours, list_tests, env, pass_codes,
    collect, outputs, labels, KEYED(timeout_s, "timeout"), KEYED(build_timeout_s, "build_timeout"));

static const struct field match_fields[] = FIELDS(struct test_names, job, test, platform);

static const struct field rule_fields[] =
    FIELDS(struct project_rule, NESTED(match, match_fields), KEYED(written_match, "match"), platform);

static const struct field hunts_fields[] =
    FIELDS(struct hunts_config, automatic, minimise, KEYED(budget_s, "budget"),
           KEYED(daily_budget_s, "daily_budget"), at_once, jobs, measure_runs);

static const struct field nightly_fields[] =
    FIELDS(struct nightly_config, tests, scenarios, platforms, job, runs, KEYED(budget_s, "budget"));

static const struct field endpoint_fields[] = FIELDS(
    struct endpoint, url, user, ca_file, KEYED(token.env, "token_env"), KEYED(token.file, "token_file"),
    app_id, KEYED(app_key.env, "app_key_env"), KEYED(app_key.file, "app_key_file"));

static const struct field tracker_fields[] = FIELDS(struct tracker_config, ENUM(kind, tracker_kind_names),
                                                    repository, KEYED(lag_s, "lag"), KEYED(pace_s, "pace"));

static const struct field triage_match_fields[] =
    FIELDS(struct triage_match, signature, file, test, job, platform, stress);

static const struct field triage_rule_fields[] =
    FIELDS(struct triage_rule, NESTED(match, triage_match_fields), labels, assignees);

static const struct field known_issues_fields[] = FIELDS(struct known_issues_config, import, write, label);

static const struct field triage_fields[] =
    FIELDS(struct triage_config, NESTED(tracker, tracker_fields), automatic, KEYED(interval_s, "interval"),
           KEYED(refresh_s, "refresh"), KEYED(window_s, "window"), threshold, daily_cap, breakage, labels,
           assignees, steady_label, codeowners, commands, NESTED(known_issues, known_issues_fields));

static const struct field source_fields[] = FIELDS(
    struct source_config, NESTED(helix, endpoint_fields), KEYED(webhook_secret.env, "webhook_secret_env"),
    KEYED(webhook_secret.file, "webhook_secret_file"), repository, pipelines, jobs, artefacts, passes,
    KEYED(interval_s, "interval"), KEYED(backfill_s, "backfill"), max_file_mib);

static const struct field part_fields[] = FIELDS(struct project_part, pattern, repository, branches, values);

static const char *const webhook_format_names[] = {"json", "slack", NULL};

static const struct field webhook_fields[] =
    FIELDS(struct webhook_config, KEYED(url.env, "url_env"), KEYED(url.file, "url_file"),
           KEYED(secret.env, "secret_env"), KEYED(secret.file, "secret_file"), ca_file,
           ENUM(format, webhook_format_names), events);

static const struct field quarantine_fields[] =
    FIELDS(struct quarantine_config, KEYED(duration_s, "duration"), threshold, at_once);

static const struct field project_fields[] =
    FIELDS(struct project, repository, commit_pattern, branches, platforms, NESTED(hunts, hunts_fields),
           NESTED(nightly, nightly_fields), NESTED(quarantine, quarantine_fields));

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

static void add_parts(GArray *parts, json_t *by_name)
{
    const char *name;
    json_t *object;
    json_object_foreach (by_name, name, object) {
        struct project_part part = {name};
        record_decode(&part, part_fields, object);
        g_array_append_val(parts, part);
    }
}

static GArray *decode_webhooks(json_t *by_name)
{
    GArray *webhooks = g_array_new(FALSE, FALSE, sizeof(struct webhook_config));
    const char *name;
    json_t *object;
    json_object_foreach (by_name, name, object) {
        struct webhook_config webhook = {name};
        record_decode(&webhook, webhook_fields, object);
        g_array_append_val(webhooks, webhook);
    }
    return webhooks;
}

void project_decode(struct project *project, const char *name, const json_t *object)
{
    *project = (struct project){
        .name = name,
        .parts = g_array_new(FALSE, FALSE, sizeof(struct project_part)),
        .commands = decode_commands(object),
        .rules = decode_rules(json_object_get(object, "rules")),
        .sources = decode_sources(json_object_get(object, "sources")),
        .webhooks = decode_webhooks(json_object_get(object, "webhooks")),
        .quarantine.duration_s = QUARANTINE_DEFAULT_S,
        .nightly.configured = json_object_get(object, "nightly"),
    };
    record_decode(project, project_fields, object);
    add_parts(project->parts, json_object_get(object, "companions"));
    add_parts(project->parts, json_object_get(object, "variables"));
    triage_config_decode(&project->triage, json_object_get(object, "triage"));
}

void project_clear(void *data)
{
    struct project *project = data;
    g_array_unref(project->parts);
    g_array_unref(project->rules);
    g_array_unref(project->sources);
    g_array_unref(project->webhooks);
    g_array_unref(project->triage.rules);
}

bool pattern_allows(const char *pattern, const char *text)
{
    return !pattern || (text && g_regex_match_simple(pattern, text, 0, 0));
}

bool project_rule_matches(const struct project_rule *rule, const struct test_names *names)
{
    return pattern_allows(rule->match.job, names->job) && pattern_allows(rule->match.test, names->test) &&
           pattern_allows(rule->match.platform, names->platform);
}

const char *project_platform(const struct project *project, const struct test_names *names)
{
    ARRAY_EACH (const struct project_rule, rule, project->rules)
        if (rule->platform && project_rule_matches(rule, names))
            return rule->platform;
    return NULL;
}
