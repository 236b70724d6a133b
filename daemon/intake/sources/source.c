#include "daemon/intake/sources/source.h"

#include <string.h>

#include "base/branches.h"
#include "daemon/common/app/projects.h"

static const struct adapter *const adapters[] = {
    [SOURCE_GITHUB] = &adapter_github, [SOURCE_AZURE] = &adapter_azure, [SOURCE_JENKINS] = &adapter_jenkins};

static void source_clear(void *source)
{
    g_free(((struct source *)source)->name);
}

static char *name_of(const struct source_config *settings)
{
    const char *url = settings->endpoint.url, *repository = settings->repository;
    const char *place = strstr(url, "://") + strlen("://");
    int length = (int)strlen(place) - g_str_has_suffix(place, "/");
    return g_strdup_printf("%.*s%s%s", length, place, repository ? "/" : "", repository ? repository : "");
}

static void add_sources(GArray *sources, const struct config *config, const struct project *project)
{
    guint first = sources->len;
    ARRAY_EACH (struct source_config, settings, project->sources) {
        struct source source = {adapters[settings->kind], config, project->name, settings, name_of(settings)};
        for (guint j = first; j < sources->len; j++)
            source.repeated |= strcmp(g_array_index(sources, struct source, j).name, source.name) == 0;
        g_array_append_val(sources, source);
    }
}

GArray *sources_configured(const struct config *config, const char *project)
{
    GArray *sources = g_array_new(FALSE, FALSE, sizeof(struct source));
    g_array_set_clear_func(sources, source_clear);
    ARRAY_EACH (struct project, each, config->projects)
        if (!project || strcmp(each->name, project) == 0)
            add_sources(sources, config, each);
    return sources;
}

int64_t source_intern(struct db *db, const struct source *source)
{
    int64_t project = project_id(db, source->project), now = time(NULL);
    int64_t since = now - (int64_t)source->settings->backfill_s;
    db_exec(
        db,
        "INSERT INTO sources (project_id, name, configured_at, since, swept_at, deep_swept_at, sweep_from,"
        " sweep_to) VALUES (?1, ?2, ?3, ?4, ?3, ?3, ?5, ?3) ON CONFLICT DO NOTHING",
        project, source->name, now, since, MAX(MIN(since, now - source->adapter->lookback_s), 0));
    return db_int(db, "SELECT id FROM sources WHERE project_id = ? AND name = ?", project, source->name);
}

json_t *source_row(struct db *db, const struct source *source)
{
    return db_row(
        db,
        "SELECT s.*, backoffs AS \"pauses:json\" FROM sources s JOIN projects p ON p.id = project_id"
        " WHERE p.name = ? AND s.name = ?",
        source->project, source->name);
}

bool source_wants(const char *pattern, const char *name)
{
    return !pattern || g_regex_match_simple(pattern, name, 0, 0);
}

bool source_wants_passes(const struct source *source, const json_t *run)
{
    const char *branch = json_get_text(run, "branch", NULL);
    return source->settings->passes && !json_get_bool(run, "pull_request") &&
           (!branch ||
            branches_include(json_object_get(config_project(source->config, source->project), "branches"),
                             branch));
}

bool source_says(const json_t *object, const char *key, const char *text)
{
    return g_ascii_strcasecmp(json_get_text(object, key, ""), text) == 0;
}

const char *source_branch(const char *ref)
{
    static const char *const prefixes[] = {"refs/heads/", "refs/remotes/origin/", "origin/"};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(ref, prefixes[i]))
            return ref + strlen(prefixes[i]);
    return ref;
}
