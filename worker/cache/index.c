#include "worker/cache/index.h"

#include <stdio.h>
#include <string.h>

#include "base/files/tree.h"
#include "worker/linux/machine.h"

enum {
    DEFAULT_MAX_BUILDS = 32,
    DEFAULT_MAX_GIB = 20,
    SPARE_DISK_BYTES = 1 << 30, /* for runs, clones and whatever else is there, such as a daemon's database */
    SLOW_BUILD_S = 5,           /* a build from nothing that takes longer is worth avoiding */
    MOVE_ADVANTAGE = 3,         /* if moving a checkout to another commit is this much quicker */
    KEPT_BUILDS = 3,            /* once there is room for a bad commit, a suspect and its parent */
};

static const char *const state_names[] = {"empty", "building", "built", "failed", NULL};

static const struct field entry_fields[] = FIELDS(
    struct cache_entry, lineage, key, commit, ENUM(state, state_names), id, bytes, cold_s, OPTIONAL(maker),
    OPTIONAL(is_clean), host, boot, OPTIONAL(message), OPTIONAL(settled_us), OPTIONAL(warm_s));

struct cache cache_at(const char *dir, int max_builds, int64_t max_bytes)
{
    struct cache cache = {dir, max_builds > 0 ? max_builds : DEFAULT_MAX_BUILDS,
                          max_bytes > 0 ? max_bytes : (int64_t)DEFAULT_MAX_GIB << 30};
    machine_boot_id(cache.boot, sizeof cache.boot);
    return cache;
}

char *cache_path(const struct cache *cache, size_t number, const char *name)
{
    return g_strdup_printf("%s/builds/%zu/%s", cache->dir, number, name);
}

struct cache_index cache_index_read(const struct cache *cache)
{
    char *path = g_build_filename(cache->dir, "builds/index.json", NULL), *text = NULL;
    size_t size;
    json_t *stored = g_file_get_contents(path, &text, &size, NULL) ? json_loadb(text, size, 0, NULL) : NULL;
    g_free(text);
    g_free(path);
    struct cache_index index = {record_decode_all(sizeof(struct cache_entry), entry_fields, stored), stored};
    ARRAY_EACH (struct cache_entry, entry, index.entries) {
        /* A power cut leaves files empty, and an empty script passes. */
        if (g_strcmp0(entry->host, g_get_host_name()) == 0 && g_strcmp0(entry->boot, cache->boot) != 0)
            entry->state = CACHE_BUILDING;
        if (!entry->id || entry->state == CACHE_EMPTY)
            *entry = (struct cache_entry){CACHE_EMPTY};
    }
    return index;
}

/* The index is not synced: that would cost more than a small checkout, and the builds are not synced either. */
int cache_index_write(const struct cache *cache, const struct cache_index *index, struct error *err)
{
    char *path = g_build_filename(cache->dir, "builds/index.json", NULL);
    json_t *stored = json_array();
    ARRAY_EACH (struct cache_entry, entry, index->entries)
        json_array_append_new(stored,
                              entry->state == CACHE_EMPTY ? json_null() : record_encode(entry, entry_fields));
    char *draft = g_strconcat(path, ".new", NULL), *text = json_dumps(stored, JSON_COMPACT);
    json_decref(stored);
    int rc = tree_write(cache->dir, "builds/index.json.new", 0600, text, strlen(text), err);
    if (rc == 0 && rename(draft, path) < 0)
        rc = error_from_errno(err, "cannot write %s", path);
    g_free(text);
    g_free(draft);
    g_free(path);
    return rc;
}

void cache_index_clear(struct cache_index *index)
{
    g_array_unref(index->entries);
    json_decref(index->stored);
}

struct cache_entry *cache_index_entry(struct cache_index *index, size_t number)
{
    if (number >= index->entries->len)
        g_array_set_size(index->entries, (unsigned)number + 1);
    return &g_array_index(index->entries, struct cache_entry, number);
}

static int64_t total_bytes(const struct cache_index *index)
{
    int64_t bytes = 0;
    ARRAY_EACH (struct cache_entry, entry, index->entries)
        bytes += entry->bytes;
    return bytes;
}

int64_t cache_index_max_bytes(const struct cache *cache, const struct cache_index *index)
{
    int64_t room_bytes = tree_free_bytes(cache->dir) - SPARE_DISK_BYTES;
    return room_bytes < cache->max_bytes ? MIN(cache->max_bytes, total_bytes(index) + room_bytes)
                                         : cache->max_bytes;
}

bool cache_index_exceeds(const struct cache_index *index, int max_builds, int64_t max_bytes)
{
    int builds = 0;
    ARRAY_EACH (struct cache_entry, entry, index->entries)
        builds += entry->state != CACHE_EMPTY;
    return builds > max_builds || total_bytes(index) > max_bytes;
}

static int compare_use(const void *a, const void *b, void *data)
{
    const int64_t *used_ns = data;
    int64_t first = used_ns[*(const size_t *)a], second = used_ns[*(const size_t *)b];
    return (first > second) - (first < second);
}

GArray *cache_index_by_age(const struct cache *cache, const struct cache_index *index)
{
    GArray *numbers = g_array_new(FALSE, FALSE, sizeof(size_t));
    int64_t *used_ns = g_new0(int64_t, index->entries->len);
    for (size_t number = 0; number < index->entries->len; number++) {
        char *path = cache_path(cache, number, "lock");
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

struct lineage_totals {
    int builds;
    int64_t bytes;
    double cold_s, warm_s; /* from nothing, and from another commit at best; 0 if unknown */
};

static struct lineage_totals sum_up_lineage(const struct cache_index *index, const char *lineage)
{
    struct lineage_totals totals = {0};
    ARRAY_EACH (struct cache_entry, entry, index->entries) {
        if (g_strcmp0(entry->lineage, lineage) != 0)
            continue;
        double warm_s = entry->warm_s;
        totals.builds++;
        totals.bytes = MAX(totals.bytes, entry->bytes);
        totals.cold_s = MAX(totals.cold_s, entry->cold_s);
        if (warm_s > 0 && (totals.warm_s == 0 || warm_s < totals.warm_s))
            totals.warm_s = warm_s;
    }
    return totals;
}

enum rank { RANK_FAILED, RANK_WORTH_MOVING, RANK_ABANDONED, RANK_ROOM, RANK_OLDEST, RANK_NO_ROOM };

GArray *cache_index_candidates(const struct cache *cache, const struct cache_index *index,
                               const char *lineage, bool may_move)
{
    struct lineage_totals totals = sum_up_lineage(index, lineage);
    bool worth_moving = may_move && totals.builds >= KEPT_BUILDS && totals.cold_s >= SLOW_BUILD_S &&
                        totals.warm_s * MOVE_ADVANTAGE < totals.cold_s;
    bool is_full =
        cache_index_exceeds(index, cache->max_builds - 1, cache_index_max_bytes(cache, index) - totals.bytes);
    enum rank unused = is_full ? RANK_NO_ROOM : RANK_ROOM;
    GArray *by_age = cache_index_by_age(cache, index);
    GArray *numbers = g_array_new(FALSE, FALSE, sizeof(size_t));
    const struct cache_entry none = {CACHE_EMPTY};
    size_t next = index->entries->len;
    g_array_append_val(by_age, next);
    for (enum rank wanted = RANK_FAILED; wanted <= RANK_NO_ROOM; wanted++)
        for (unsigned i = 0; i < by_age->len; i++) {
            size_t number = g_array_index(by_age, size_t, i);
            const struct cache_entry *entry =
                number < next ? &g_array_index(index->entries, struct cache_entry, number) : &none;
            bool is_related = g_strcmp0(entry->lineage, lineage) == 0;
            enum rank rank = entry->state == CACHE_EMPTY                  ? unused
                             : entry->state == CACHE_BUILDING             ? RANK_ABANDONED
                             : is_related && entry->state == CACHE_FAILED ? RANK_FAILED
                             : is_related && worth_moving                 ? RANK_WORTH_MOVING
                                                                          : RANK_OLDEST;
            if (rank == wanted)
                g_array_append_val(numbers, number);
        }
    g_array_unref(by_age);
    return numbers;
}
