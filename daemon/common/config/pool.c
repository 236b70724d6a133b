#include "daemon/common/config/pool.h"

#include "base/platform.h"
#include "core/asset.h"
#include "core/document/document.h"

enum { DEFAULT_IDLE_S = 120, DEFAULT_ARRIVAL_S = 600 };

static const struct field pool_fields[] =
    FIELDS(struct pool, start, stop, project, server, ca_file, platforms, labels, emulated, workers, slots,
           KEYED(idle_s, "idle"), KEYED(arrival_s, "arrival"), arches, KEYED(required, "requires"));

static json_t *load_ready(const char *name)
{
    if (!name)
        return json_object();
    char *path = g_strdup_printf("config/pools/%s.yaml", name);
    const struct asset *asset = asset_find(path);
    json_t *pools = NULL;
    struct error err;
    if (asset)
        document_load(&pools, path, asset->text, asset->end - asset->text, "pools.schema.json", &err);
    json_t *ready = json_incref(json_object_get(pools, name));
    g_assert(ready);
    json_decref(pools);
    g_free(path);
    return ready;
}

static json_t *fallbacks(void)
{
    struct platform host = platform_host();
    char *platform = platform_name(&host);
    json_t *values = json_pack("{s:[s],s:[],s:i,s:i,s:i,s:i}", "platforms", platform, "labels", "workers", 1,
                               "slots", 1, "idle", DEFAULT_IDLE_S, "arrival", DEFAULT_ARRIVAL_S);
    g_free(platform);
    return values;
}

static const char *arch_of(const char *name)
{
    struct platform platform = {0};
    struct error ignored;
    platform_parse(&platform, name, &ignored);
    return platform.arch;
}

const json_t *pool_settings(const struct pool *pool, const char *platform)
{
    return json_object_get(pool->arches, arch_of(platform));
}

/* A pool's own settings override the ready ones, and within each, those for the arch override the general ones. */
static json_t *merge_settings(const json_t *ready, const json_t *own, const char *arch)
{
    json_t *settings = json_object();
    const json_t *layers[] = {ready, own};
    for (size_t i = 0; i < G_N_ELEMENTS(layers); i++) {
        json_object_update(settings, json_object_get(layers[i], "settings"));
        json_object_update(settings, json_object_get(json_object_get(layers[i], "arches"), arch));
    }
    return settings;
}

/* known is NULL for commands of the operator's own, which may read any setting. */
static int check_settings(json_t *settings, const json_t *known, const json_t *required, struct error *err)
{
    const char *name;
    json_t *value;
    json_object_foreach (settings, name, value)
        if (known && !json_object_get(known, name))
            return error_set(err, ERR_INPUT, "settings: the ready configuration has no setting '%s'", name);
    JSON_EACH (key, required)
        if (!*json_get_text(settings, json_string_value(key), ""))
            return error_set(err, ERR_INPUT, "settings: expected the key '%s'", json_string_value(key));
    return 0;
}

static int check_pool(const struct pool *pool, const json_t *known_settings, struct error *err)
{
    if (!pool->start)
        return error_set(err, ERR_INPUT, "expected the key 'use' or 'start'");
    /* A worker elsewhere would take this machine's loopback address for its own. */
    if (pool->stop && !pool->server)
        return error_set(err, ERR_INPUT,
                         "expected the key 'server': the URL at which workers reach the daemon");
    if (pool->idle_s < 1 || pool->arrival_s < 1)
        return error_set(err, ERR_INPUT, "idle and arrival: expected at least 1s");
    JSON_EACH (platform, pool->platforms)
        if (check_settings((json_t *)pool_settings(pool, json_string_value(platform)), known_settings,
                           pool->required, err) < 0)
            return -1;
    return 0;
}

int pool_load(struct pool *pool, const char *name, json_t *object, const char *folder, struct error *err)
{
    struct pool own = {0};
    record_decode(&own, pool_fields, object);
    json_t *ready = load_ready(json_get_text(object, "use", NULL)), *arches = json_object();
    json_t *defaults = fallbacks();
    json_object_update(defaults, ready);
    json_object_del(defaults, "settings");
    json_object_del(defaults, "arches");
    json_object_update_missing(object, defaults);
    JSON_EACH (platform, json_object_get(object, "platforms")) {
        const char *arch = arch_of(json_string_value(platform));
        json_object_set_new(arches, arch, merge_settings(ready, object, arch));
    }
    json_object_set_new(object, "arches", arches);
    if (json_get_int(object, "slots", 0) == 0)
        json_object_set_new(object, "slots", json_integer(g_get_num_processors()));
    if (own.ca_file) {
        char *path = g_canonicalize_filename(own.ca_file, folder);
        json_object_set_new(object, "ca_file", json_text(path));
        g_free(path);
    }
    *pool = (struct pool){.name = name, .written = object};
    record_decode(pool, pool_fields, object);
    int rc = check_pool(pool, own.start || own.stop ? NULL : json_object_get(ready, "settings"), err);
    json_decref(defaults);
    json_decref(ready);
    return rc;
}
