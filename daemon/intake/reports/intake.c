#include "daemon/intake/reports/intake.h"

#include "core/profile/setting_list.h"

int intake_init(struct intake *out, struct app *app, const struct report_origin *origin, struct error *err)
{
    *out = (struct intake){
        .origin = origin,
        .context = {origin->test, origin->job, origin->failed},
        .os_given = origin->platform && !platform_arch(origin->platform),
    };
    if (origin->platform && platform_parse(&out->given, origin->platform, err) < 0) {
        err->code = ERR_USAGE;
        return -1;
    }
    out->config = app_config(app);
    out->project = config_find_project(out->config, origin->project);
    if (config_rules(&out->rules, out->config, err) == 0)
        return 0;
    config_unref(out->config);
    return -1;
}

static void replace_stress(struct report *report, const json_t *settings)
{
    for (guint i = 0; i < report->failures->len; i++) {
        struct failure *failure = report->failures->pdata[i];
        json_decref(failure->stress);
        failure->stress = json_deep_copy(settings);
    }
}

int intake_read(struct intake *out, struct app *app, const struct report_origin *origin, FILE *input,
                bool count_lines, struct error *err)
{
    json_t *settings = NULL;
    if (origin->stress && setting_list_parse(&settings, origin->stress, err) < 0)
        return error_wrap(err, "stress");
    if (intake_init(out, app, origin, err) < 0) {
        json_decref(settings);
        return -1;
    }
    out->context.count_lines = out->context.audit = count_lines;
    int rc = report_read(&out->report, input, out->rules, &out->context, err);
    if (rc < 0)
        config_unref(out->config);
    else if (settings)
        replace_stress(&out->report, settings);
    json_decref(settings);
    return rc;
}

void intake_clear(struct intake *intake)
{
    report_clear(&intake->report);
    config_unref(intake->config);
}

char *intake_platform(struct platform *chosen, const struct intake *intake, const struct failure *failure)
{
    *chosen = intake->given;
    if (failure && !chosen->arch)
        chosen->arch = failure->arch;
    if (!intake->os_given)
        chosen->os = failure && failure->os ? failure->os : "linux";
    char *name = chosen->arch ? platform_name(chosen) : NULL;
    struct test_names names = {intake->origin->job, failure ? failure->test : NULL, name};
    const char *ruled = intake->project ? project_platform(intake->project, &names) : NULL;
    struct error ignored;
    if (ruled && platform_parse(chosen, ruled, &ignored) == 0) {
        g_free(name);
        return g_strdup(ruled);
    }
    return name;
}
