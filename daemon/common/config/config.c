#include "daemon/common/config/config.h"

#include <stdio.h>
#include <string.h>

#include "base/path.h"
#include "base/platform.h"
#include "core/document/document.h"
#include "core/profile/combine.h"

static const struct field tls_fields[] = FIELDS(struct tls_config, certificate, key);

static const struct field web_fields[] = FIELDS(struct web_config, url, open_reading);

static const struct field retention_fields[] = FIELDS(struct retention_config, prune, days, examples);

static const struct field config_fields[] =
    FIELDS(struct config, listen, database, cache, behind_tls_proxy, KEYED(lease_s, "lease"),
           NESTED(tls, tls_fields), NESTED(web, web_fields), NESTED(retention, retention_fields));

/* Reads one byte past the limit, which is enough for the parser to refuse it. Free *text with g_free(). */
static int read_document(char **text, size_t *size, const char *path, struct error *err)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return error_from_errno(err, "cannot read %s", path);
    *text = g_malloc(DOCUMENT_MAX_BYTES + 1);
    *size = fread(*text, 1, DOCUMENT_MAX_BYTES + 1, file);
    int rc = ferror(file) ? error_from_errno(err, "cannot read %s", path) : 0;
    fclose(file);
    return rc;
}

static int load_document(json_t **out, const char *path, const char *schema, struct error *err)
{
    char *text = NULL;
    size_t size = 0;
    int rc = path && read_document(&text, &size, path, err) < 0
                 ? -1
                 : document_load(out, path ? path : "", text ? text : "", size, schema, err);
    g_free(text);
    return rc;
}

int config_load_profile(json_t **out, const char *name, const char *folder, struct error *err)
{
    if (profile_combine(out, name, err) == 0)
        return 0;
    char *path = g_canonicalize_filename(name, folder);
    char *text = NULL;
    size_t size;
    int rc = -1;
    /* A bare word that names no file was meant as a built-in name, and that error lists them. */
    if ((strpbrk(name, "./") || g_file_test(path, G_FILE_TEST_EXISTS)) &&
        read_document(&text, &size, path, err) == 0)
        rc = profile_parse(out, name, text, size, err);
    g_free(text);
    g_free(path);
    return rc;
}

static void make_absolute(json_t *object, const char *key, const char *folder)
{
    const char *path = json_get_text(object, key, NULL);
    if (!path)
        return;
    char *absolute = g_canonicalize_filename(path, folder);
    json_object_set_new(object, key, json_string_nocheck(absolute));
    g_free(absolute);
}

/* Takes path. */
static void set_default_path(json_t *object, const char *key, char *path)
{
    if (!json_object_get(object, key))
        json_object_set_new(object, key, json_string_nocheck(path));
    g_free(path);
}

static int load_stress(struct config *config, const char *name, struct error *err)
{
    json_t *profile;
    if (!name || json_object_get(config->profiles, name))
        return 0;
    if (config_load_profile(&profile, name, config->folder, err) < 0)
        return error_wrap(err, "stress");
    return json_object_set_new(config->profiles, name, profile);
}

static int complete_repository(json_t *project, const char *folder, struct error *err)
{
    const char *repository = json_get_text(project, "repository", NULL);
    if (!repository && json_object_get(project, "test"))
        return error_set(err, ERR_INPUT, "expected the key 'repository', since there is a test to run");
    if (!repository)
        return 0;
    /* The URL is stored with each hunt, sent to workers and written into every checkout. */
    if (g_regex_match_simple("^\\w+://[^/@]*:[^/]*@", repository, 0, 0))
        return error_set(err, ERR_INPUT,
                         "repository: the URL holds a password; give it to git through a credential helper");
    /* To git, a colon before any slash makes a URL. */
    if (repository[strcspn(repository, ":/")] != ':')
        make_absolute(project, "repository", folder);
    return 0;
}

static int add_project(struct config *config, const char *name, json_t *object, struct error *err)
{
    if (complete_repository(object, config->folder, err) < 0)
        return -1;
    const char *path;
    json_t *companion;
    json_object_foreach (json_object_get(object, "companions"), path, companion)
        if (complete_repository(companion, config->folder, err) < 0)
            return error_wrap(err, "companions: %s", path);
    if (!json_object_get(object, "platforms")) {
        struct platform host = platform_host();
        char *platform = platform_name(&host);
        json_object_set_new(object, "platforms", json_pack("[s]", platform));
        g_free(platform);
    }
    struct project project;
    project_decode(&project, name, object);
    g_array_append_val(config->projects, project);
    ARRAY_EACH (const struct project_rule, rule, project.rules)
        if (load_stress(config, rule->commands.stress, err) < 0)
            return -1;
    return load_stress(config, project.commands.stress, err);
}

static int load_own_rules(struct config *config, struct error *err)
{
    JSON_EACH (name, json_object_get(config->document, "signature_rules")) {
        char *path = g_canonicalize_filename(json_string_value(name), config->folder);
        json_t *document;
        int rc = load_document(&document, path, "rules.schema.json", err);
        g_free(path);
        if (rc < 0)
            return -1;
        json_array_append_new(config->own_rules, document);
    }
    return 0;
}

/* A key that ends in _env names a secret's variable, and some name its file; except under `env`, where the operator
 * chooses the keys. */
static void find_secrets(struct config *config, json_t *settings)
{
    const char *key;
    json_t *value;
    json_object_foreach (settings, key, value)
        if (g_str_has_suffix(key, "_env") && json_is_string(value))
            g_ptr_array_add(config->secrets, (char *)json_string_value(value));
        else if ((g_str_has_suffix(key, "token_file") || g_str_has_suffix(key, "secret_file") ||
                  g_str_has_suffix(key, "app_key_file") || g_str_has_suffix(key, "url_file")) &&
                 json_is_string(value))
            g_ptr_array_add(config->secret_files, (char *)json_string_value(value));
        else if (strcmp(key, "env") != 0)
            find_secrets(config, value);
    JSON_EACH (item, settings)
        find_secrets(config, item);
}

static int fill_config(struct config *config, const char *path, struct error *err)
{
    if (load_document(&config->document, path, "config.schema.json", err) < 0)
        return -1;
    json_t *root = config->document;
    set_default_path(root, "database", g_build_filename(g_get_user_state_dir(), "heisen", "heisen.db", NULL));
    set_default_path(root, "cache", cache_dir_default());
    make_absolute(root, "database", config->folder);
    make_absolute(root, "cache", config->folder);
    json_t *tls = json_object_get(root, "tls");
    make_absolute(tls, "certificate", config->folder);
    make_absolute(tls, "key", config->folder);
    record_decode(config, config_fields, root);
    if (config->lease_s < 1)
        return error_set(err, ERR_INPUT, "%s: lease: expected at least 1s", path);

    const char *name;
    json_t *pool, *project;
    json_object_foreach (json_object_get(root, "pools"), name, pool) {
        struct pool loaded;
        if (pool_load(&loaded, name, pool, config->folder, err) < 0)
            return error_wrap(err, "%s: pool %s", path, name);
        g_array_append_val(config->pools, loaded);
    }
    json_object_foreach (json_object_get(root, "projects"), name, project) {
        if (add_project(config, name, project, err) < 0)
            return error_wrap(err, "%s: project %s", path, name);
        find_secrets(config, project);
        secrets_find(&config->command_secrets, project);
    }
    json_t *defaults;
    if (load_document(&defaults, NULL, "triage.schema.json", err) < 0)
        return -1;
    triage_config_decode(&config->default_triage, defaults);
    return load_own_rules(config, err);
}

int config_load(struct config **out, const char *path, struct error *err)
{
    struct config *config = g_atomic_rc_box_new0(struct config);
    char *folder = g_path_get_dirname(path ? path : ".");
    config->folder = g_canonicalize_filename(folder, NULL);
    config->pools = g_array_new(FALSE, FALSE, sizeof(struct pool));
    config->projects = g_array_new(FALSE, FALSE, sizeof(struct project));
    g_array_set_clear_func(config->projects, project_clear);
    config->profiles = json_object();
    config->own_rules = json_array();
    config->secrets = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    config->secret_files = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    secrets_init(&config->command_secrets);
    g_mutex_init(&config->rules_lock);
    g_free(folder);
    if (fill_config(config, path, err) < 0) {
        config_unref(config);
        return -1;
    }
    *out = config;
    return 0;
}

struct config *config_ref(struct config *config)
{
    return g_atomic_rc_box_acquire(config);
}

static void config_clear(void *data)
{
    struct config *config = data;
    g_array_unref(config->pools);
    g_array_unref(config->projects);
    g_clear_pointer(&config->default_triage.rules, g_array_unref);
    json_decref((json_t *)config->default_triage.written);
    json_decref(config->document);
    json_decref(config->profiles);
    json_decref(config->own_rules);
    g_ptr_array_unref(config->secrets);
    g_ptr_array_unref(config->secret_files);
    secrets_clear(&config->command_secrets);
    g_mutex_clear(&config->rules_lock);
    g_free(config->folder);
    if (config->rules)
        rules_free(config->rules);
}

void config_unref(struct config *config)
{
    if (config)
        g_atomic_rc_box_release_full(config, config_clear);
}

int config_rules(const struct rules **out, const struct config *config, struct error *err)
{
    struct config *shared = (struct config *)config;
    g_mutex_lock(&shared->rules_lock);
    int rc = 0;
    if (!shared->rules && (rc = rules_compile(&shared->rules, shared->own_rules, err)) == 0)
        rules_set_known_secrets(shared->rules, secrets_known(&shared->command_secrets));
    *out = shared->rules;
    g_mutex_unlock(&shared->rules_lock);
    return rc < 0 ? error_wrap(err, "signature_rules") : 0;
}

int config_check_rules(const struct config *config, struct error *err)
{
    const struct rules *rules;
    return config_rules(&rules, config, err);
}

const char *const *config_secret_files(const struct config *config)
{
    return (const char *const *)config->secret_files->pdata;
}

const char *const *config_secrets(const struct config *config)
{
    return (const char *const *)config->secrets->pdata;
}

const struct project *config_find_project(const struct config *config, const char *name)
{
    ARRAY_EACH (const struct project, project, config->projects)
        if (g_strcmp0(project->name, name) == 0)
            return project;
    return NULL;
}

const struct triage_config *config_triage(const struct config *config, const char *name)
{
    const struct project *project = config_find_project(config, name);
    return project ? &project->triage : &config->default_triage;
}

json_t *config_copy_profile(const struct config *config, const char *stress)
{
    return stress ? json_deep_copy(json_object_get(config->profiles, stress)) : profile_plain();
}

bool config_equal(const struct config *a, const struct config *b)
{
    return json_equal(a->document, b->document) && json_equal(a->profiles, b->profiles) &&
           json_equal(a->own_rules, b->own_rules);
}
