#include "worker/cache_index.h"

#include <stdio.h>
#include <string.h>

#include "worker/tree.h"

enum {
    DEFAULT_MAX_BUILDS = 32,
    DEFAULT_MAX_GIB = 20,
    SPARE_DISK_BYTES = 1 << 30, /* for runs, clones and whatever else is there, such as a daemon's database */
    DEAR_START_S = 5,           /* a build from nothing that takes longer is worth avoiding */
    MOVE_ADVANTAGE = 3,         /* if moving a checkout to another commit is this much quicker */
    KEPT_BUILDS = 3,            /* once there is room for a bad commit, a suspect and its parent */
};

struct cache cache_at(const char *dir, int max_builds, int64_t max_bytes)
{
    struct cache cache = {dir, max_builds > 0 ? max_builds : DEFAULT_MAX_BUILDS,
                          max_bytes > 0 ? max_bytes : (int64_t)DEFAULT_MAX_GIB << 30};
    char *boot = NULL;
    if (g_file_get_contents("/proc/sys/kernel/random/boot_id", &boot, NULL, NULL))
        g_strlcpy(cache.boot, g_strchomp(boot), sizeof cache.boot);
    g_free(boot);
    return cache;
}

char *cache_index_path(const struct cache *cache, size_t number, const char *name)
{
    return g_strdup_printf("%s/builds/%zu/%s", cache->dir, number, name);
}

json_t *cache_index_read(const struct cache *cache)
{
    char *path = g_build_filename(cache->dir, "builds/index.json", NULL), *text = NULL;
    size_t size;
    json_t *labels = g_file_get_contents(path, &text, &size, NULL) ? json_loadb(text, size, 0, NULL) : NULL;
    g_free(text);
    g_free(path);
    if (!json_is_array(labels)) {
        json_decref(labels);
        return json_array();
    }
    /* A power cut leaves files empty, and an empty script passes. */
    JSON_EACH (label, labels)
        if (cache_label_is(label, "host", g_get_host_name()) && !cache_label_is(label, "boot", cache->boot))
            json_object_set_new(label, "state", json_string("building"));
    return labels;
}

/* Not synced, which would cost more than a small checkout: neither are the builds that it describes. */
int cache_index_write(const struct cache *cache, const json_t *labels, struct error *err)
{
    char *path = g_build_filename(cache->dir, "builds/index.json", NULL);
    char *draft = g_strconcat(path, ".new", NULL), *text = json_dumps(labels, JSON_COMPACT);
    int rc = tree_write(cache->dir, "builds/index.json.new", 0600, text, strlen(text), err);
    if (rc == 0 && rename(draft, path) < 0)
        rc = error_from_errno(err, "cannot write %s", path);
    g_free(text);
    g_free(draft);
    g_free(path);
    return rc;
}

bool cache_label_is(const json_t *label, const char *key, const char *value)
{
    return g_strcmp0(json_get_text(label, key, NULL), value) == 0;
}

void cache_label_stamp(json_t *label, const struct cache *cache)
{
    json_object_update_new(label,
                           json_pack("{so ss}", "host", json_text(g_get_host_name()), "boot", cache->boot));
}

static int64_t total_bytes(const json_t *labels)
{
    int64_t bytes = 0;
    JSON_EACH (label, labels)
        bytes += json_get_int(label, "bytes", 0);
    return bytes;
}

int64_t cache_index_max_bytes(const struct cache *cache, const json_t *labels)
{
    int64_t room_bytes = tree_free_bytes(cache->dir) - SPARE_DISK_BYTES;
    return room_bytes < cache->max_bytes ? MIN(cache->max_bytes, total_bytes(labels) + room_bytes)
                                         : cache->max_bytes;
}

bool cache_index_exceeds(const json_t *labels, int max_builds, int64_t max_bytes)
{
    int builds = 0;
    JSON_EACH (label, labels)
        builds += json_is_object(label);
    return builds > max_builds || total_bytes(labels) > max_bytes;
}

static int compare_use(const void *a, const void *b, void *data)
{
    const int64_t *used_ns = data;
    int64_t first = used_ns[*(const size_t *)a], second = used_ns[*(const size_t *)b];
    return (first > second) - (first < second);
}

GArray *cache_index_by_age(const struct cache *cache, const json_t *labels)
{
    GArray *numbers = g_array_new(FALSE, FALSE, sizeof(size_t));
    int64_t *used_ns = g_new0(int64_t, json_array_size(labels));
    for (size_t number = 0; number < json_array_size(labels); number++) {
        char *path = cache_index_path(cache, number, "lock");
        struct stat status;
        if (stat(path, &status) == 0)
            used_ns[number] = (int64_t)status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec;
        g_array_append_val(numbers, number);
        g_free(path);
    }
    g_array_sort_with_data(numbers, compare_use, used_ns);
    g_free(used_ns);
    return numbers;
}

struct lineage_record {
    int builds;
    int64_t bytes;
    double cold_s, warm_s; /* from nothing, and from another commit at best; 0 if unknown */
};

static struct lineage_record review(const json_t *labels, const char *lineage)
{
    struct lineage_record record = {0};
    JSON_EACH (label, labels) {
        if (!cache_label_is(label, "lineage", lineage))
            continue;
        double warm_s = json_get_real(label, "warm_s", 0);
        record.builds++;
        record.bytes = MAX(record.bytes, json_get_int(label, "bytes", 0));
        record.cold_s = MAX(record.cold_s, json_get_real(label, "cold_s", 0));
        if (warm_s > 0 && (record.warm_s == 0 || warm_s < record.warm_s))
            record.warm_s = warm_s;
    }
    return record;
}

enum rank { RANK_FAILED, RANK_WORTH_MOVING, RANK_ABANDONED, RANK_ROOM, RANK_OLDEST, RANK_NO_ROOM };

GArray *cache_index_candidates(const struct cache *cache, const json_t *labels, const char *lineage)
{
    struct lineage_record record = review(labels, lineage);
    bool worth_moving = record.builds >= KEPT_BUILDS && record.cold_s >= DEAR_START_S &&
                        record.warm_s * MOVE_ADVANTAGE < record.cold_s;
    bool is_full = cache_index_exceeds(labels, cache->max_builds - 1,
                                       cache_index_max_bytes(cache, labels) - record.bytes);
    enum rank unused = is_full ? RANK_NO_ROOM : RANK_ROOM;
    GArray *by_age = cache_index_by_age(cache, labels);
    GArray *numbers = g_array_new(FALSE, FALSE, sizeof(size_t));
    size_t next = json_array_size(labels);
    g_array_append_val(by_age, next);
    for (enum rank wanted = RANK_FAILED; wanted <= RANK_NO_ROOM; wanted++)
        for (unsigned i = 0; i < by_age->len; i++) {
            size_t number = g_array_index(by_age, size_t, i);
            const json_t *label = json_array_get(labels, number);
            bool is_kin = cache_label_is(label, "lineage", lineage);
            enum rank rank = !json_is_object(label)                               ? unused
                             : cache_label_is(label, "state", "building")         ? RANK_ABANDONED
                             : is_kin && cache_label_is(label, "state", "failed") ? RANK_FAILED
                             : is_kin && worth_moving                             ? RANK_WORTH_MOVING
                                                                                  : RANK_OLDEST;
            if (rank == wanted)
                g_array_append_val(numbers, number);
        }
    g_array_unref(by_age);
    return numbers;
}
