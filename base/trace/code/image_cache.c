#include "base/trace/code/image_cache.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

enum { MAX_BYTES = 256 << 20, MAX_FILES = 1024 };

struct entry {
    struct image *image; /* NULL if the file is none */
    bool is_used;
};

struct image_cache {
    GHashTable *by_content; /* owns the entries */
    GHashTable *by_file;    /* spares reading a file that has not changed */
    size_t bytes;
};

static void entry_free(void *data)
{
    struct entry *entry = data;
    g_clear_pointer(&entry->image, image_unref);
    g_free(entry);
}

struct image_cache *image_cache_new(void)
{
    struct image_cache *cache = g_new0(struct image_cache, 1);
    cache->by_content = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, entry_free);
    cache->by_file = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    return cache;
}

static uint64_t hash_content(int fd)
{
    char block[1 << 16];
    uint64_t hash = 0;
    for (ssize_t size; (size = read(fd, block, sizeof block)) > 0;)
        hash = XXH3_64bits_withSeed(block, (size_t)size, hash);
    return hash;
}

static struct entry *read_entry(struct image_cache *cache, const char *path, bool with_lines)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    uint64_t key = hash_content(fd) + with_lines;
    struct entry *entry = g_hash_table_lookup(cache->by_content, &key);
    if (!entry) {
        entry = g_new0(struct entry, 1);
        entry->image = image_read(fd, with_lines ? path : NULL);
        cache->bytes += entry->image ? image_bytes(entry->image) : 0;
        g_hash_table_insert(cache->by_content, g_memdup2(&key, sizeof key), entry);
    }
    close(fd);
    return entry;
}

struct image *image_cache_get(struct image_cache *cache, const char *path, bool with_lines)
{
    struct stat file;
    if (stat(path, &file) < 0 || !S_ISREG(file.st_mode))
        return NULL;
    uint64_t facts[] = {file.st_dev,
                        file.st_ino,
                        (uint64_t)file.st_size,
                        (uint64_t)file.st_ctim.tv_sec,
                        (uint64_t)file.st_ctim.tv_nsec,
                        with_lines};
    uint64_t key = XXH3_64bits(facts, sizeof facts);
    struct entry *entry = g_hash_table_lookup(cache->by_file, &key);
    if (!entry && (entry = read_entry(cache, path, with_lines)))
        g_hash_table_insert(cache->by_file, g_memdup2(&key, sizeof key), entry);
    if (!entry)
        return NULL;
    entry->is_used = true;
    return entry->image;
}

void image_cache_trim(struct image_cache *cache)
{
    bool is_full = cache->bytes > MAX_BYTES || g_hash_table_size(cache->by_file) > MAX_FILES;
    bool has_dropped = false;
    GHashTableIter each;
    g_hash_table_iter_init(&each, cache->by_content);
    for (struct entry *entry; g_hash_table_iter_next(&each, NULL, (void **)&entry);) {
        if (is_full && !entry->is_used) {
            cache->bytes -= entry->image ? image_bytes(entry->image) : 0;
            g_hash_table_iter_remove(&each);
            has_dropped = true;
        } else {
            entry->is_used = false;
        }
    }
    if (has_dropped || g_hash_table_size(cache->by_file) > MAX_FILES)
        g_hash_table_remove_all(cache->by_file);
}
