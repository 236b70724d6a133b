#include "cli/local/target.h"

#include "cli/client/connection.h"
#include "cli/output/print.h"
#include "core/profile/profile.h"
#include "core/report/report.h"
#include "daemon/clusters/clusters.h"
#include "daemon/clusters/signatures.h"
#include "daemon/common/app/projects.h"

/* Says what will be hunted, so that the user does not wait an hour for the wrong failure. */
static void announce(const GPtrArray *failures, const char *path)
{
    const struct failure *first = failures->pdata[0];
    print_to(stderr, INK_DIM, "looking for: %s\n", first->line);
    if (failures->len > 1)
        print_to(stderr, INK_DIM, "or another of the %u failures in %s, whichever comes first\n",
                 failures->len, path);
    else if (!first->first_line && !first->test)
        print_to(stderr, INK_YELLOW,
                 "no rule finds a failure in %s, so that is a guess; if it is wrong, use --match\n", path);
}

static int read_log(GPtrArray *failures, struct cli *cli, const char *path, struct error *err)
{
    struct app *app;
    if (cli_app(&app, cli, err) < 0)
        return -1;
    FILE *file = fopen(path, "rbe");
    if (!file)
        return error_from_errno(err, "cannot read %s", path);
    struct config *config = app_config(app);
    struct report report;
    const struct rules *rules;
    int rc = config_rules(&rules, config, err) < 0
                 ? -1
                 : report_read(&report, file, rules,
                               &(struct scan_context){.known_failed = true, .count_lines = true}, err);
    config_unref(config);
    fclose(file);
    if (rc < 0)
        return error_wrap(err, "%s", path);
    while (report.failures->len)
        g_ptr_array_add(failures, g_ptr_array_steal_index(report.failures, 0));
    report_clear(&report);
    if (!failures->len)
        return error_set(err, ERR_INPUT, "%s shows no failure; --match takes the text to look for", path);
    announce(failures, path);
    return 0;
}

static const struct field latest_fields[] = FIELDS(struct latest_failure, test, job, commit, stress);

/* The cluster may be a daemon's, so its signatures are brought along. */
static void add_cluster_failures(struct target *target)
{
    record_decode(&target->latest, latest_fields, json_object_get(target->cluster, "evidence"));
    JSON_EACH (signature, json_object_get(target->cluster, "signatures")) {
        struct failure *failure = g_new(struct failure, 1);
        *failure = (struct failure){
            .test = g_strdup(target->latest.test),
            .kind = g_strdup(json_get_text(signature, "kind", "")),
            .key = g_strdup(json_get_text(signature, "key", "")),
            .line = g_strdup(json_get_text(signature, "line", "")),
            .fields = json_incref(json_object_get(signature, "fields")),
            .files = json_incref(json_object_get(signature, "files")),
            .weak = json_get_bool(signature, "weak"),
            .stress = json_incref(target->latest.stress),
        };
        g_ptr_array_add(target->failures, failure);
    }
}

static int read_cluster(json_t **cluster, struct cli *cli, const char *id, struct error *err)
{
    if (cli_call(cluster, cli, "GET", "/api/v1/clusters/%s", id, NULL, err) == 0)
        return 0;
    if (err->code == ERR_NOT_FOUND && id[strspn(id, "0123456789abcdef")])
        error_format(err, ERR_USAGE, "'%s' is not a cluster's id%s", id,
                     cli->test ? "" : COMMAND_TEST_ADVICE);
    return -1;
}

int target_read(struct target *out, struct cli *cli, const char *cluster_id, struct error *err)
{
    const char *like = cli_text(cli, "like"), *match = cli_text(cli, "match"),
               *project = cli_text(cli, "project");
    *out = (struct target){.failures = g_ptr_array_new_with_free_func(failure_free),
                           .key = cli_text(cli, "signature")};
    if (!!like + !!match + !!cluster_id + !!out->key > 1)
        return error_set(err, ERR_USAGE, "give one of a cluster, --like, --match and --signature");
    if (out->key && !g_regex_match_simple("^[0-9a-f]{32}\\z", out->key, G_REGEX_RAW, 0))
        return error_set(err, ERR_USAGE, "--signature: expected 32 hex digits, found '%s'", out->key);
    if (match && !*match)
        return error_set(err, ERR_USAGE, "--match needs some text");
    if ((project && project_check_name(project, err) < 0) ||
        (like && read_log(out->failures, cli, like, err) < 0) ||
        (cluster_id && read_cluster(&out->cluster, cli, cluster_id, err) < 0))
        return -1;
    add_cluster_failures(out);
    out->project = g_strdup(json_get_text(out->cluster, "project", project ? project : PROJECT_DEFAULT));
    return 0;
}

void target_clear(struct target *target)
{
    g_free(target->project);
    json_decref(target->cluster);
    g_ptr_array_unref(target->failures);
}

char *target_store(const struct target *target, struct db *db, int64_t project_id, struct hunt_spec *spec)
{
    if (target->key) {
        spec->keys = hunt_spec_keep(spec, json_pack("[s]", target->key));
        return signature_cluster(db, target->project, target->key);
    }
    if (!target->failures->len)
        return NULL;
    spec->keys = hunt_spec_keep(spec, json_array());
    char *cluster_id = NULL;
    for (guint i = 0; i < target->failures->len; i++) {
        const struct failure *failure = target->failures->pdata[i];
        json_array_append_new(spec->keys, json_string(failure->key));
        signature_intern(db, project_id, failure, time(NULL));
        char *own = signature_cluster(db, target->project, failure->key);
        if (i == 0)
            cluster_id = g_strdup(own);
        else if (g_strcmp0(own, cluster_id) != 0)
            g_clear_pointer(&cluster_id, g_free);
        g_free(own);
    }
    const struct failure *first = target->failures->pdata[0];
    if (cluster_id && !spec->test_name)
        spec->test_name = first->test;
    if (target->latest.job)
        spec->job_name = target->latest.job;
    profile_adopt(&spec->profile, first->stress);
    return cluster_id;
}
