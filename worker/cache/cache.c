#include "worker/cache/cache.h"

#include <stdio.h>
#include <sys/file.h>
#include <time.h>

#include "base/files/lock.h"
#include "base/files/tree.h"
#include "base/job.h"
#include "base/random.h"
#include "base/retry.h"

enum {
    BUILD_ID_BYTES = 8,
    LONGEST_PAUSE_MS = 100,
    FILE_CLOCK_LAG_US = 20000, /* files are stamped by a clock that moves once a tick */
};

static int lock_index(int *lock, const struct cache *cache, struct runner *runner, struct error *err)
{
    char *path = g_build_filename(cache->dir, "builds/index.lock", NULL);
    int rc = lock_take(lock, path, runner, err);
    g_free(path);
    return rc;
}

/* *lock is -1 if the folder is in use. */
static int try_folder(int *lock, const struct cache *cache, size_t number, int operation, struct error *err)
{
    char *path = cache_path(cache, number, "lock");
    int rc = lock_open(lock, path, err);
    g_free(path);
    if (rc == 0 && flock(*lock, operation | LOCK_NB) < 0)
        lock_release(lock);
    return rc;
}

static bool is_clean_for(const struct cache_hold *hold, const struct cache_entry *entry)
{
    return entry->is_clean && (!hold->maker || g_strcmp0(entry->maker, hold->maker) == 0);
}

static void take_hold(struct cache_hold *hold, const struct cache *cache, size_t number,
                      const struct cache_entry *entry)
{
    hold->number = number;
    hold->path = cache_path(cache, number, "checkout");
    hold->id = g_strdup(entry->id);
    hold->is_clean = is_clean_for(hold, entry);
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    futimens(hold->lock, (struct timespec[]){now, now});
}

/* Python's .pyc files, and some build tools, miss a change made in the same second as the one before. So a
 * folder waits for the next second, or loses its build products if they are cheaper than that. */
static enum checkout_start choose_start(int *wait_ms, const struct cache_entry *old,
                                        const struct cache_hold *hold)
{
    if (g_strcmp0(old->lineage, hold->lineage) != 0 || old->state == CACHE_BUILDING)
        return CHECKOUT_AFRESH;
    if (old->state == CACHE_FAILED || hold->wants_clean)
        return CHECKOUT_SCRUB;
    int64_t next_second_us = (old->settled_us / G_USEC_PER_SEC + 1) * G_USEC_PER_SEC;
    int64_t wait_us = next_second_us + FILE_CLOCK_LAG_US - g_get_real_time();
    if ((double)wait_us > MIN(old->cold_s, 2) * G_USEC_PER_SEC)
        return CHECKOUT_SCRUB;
    *wait_ms = wait_us > 0 ? (int)(wait_us / 1000) : 0;
    return CHECKOUT_MOVE;
}

static int begin_build(struct cache_hold *hold, int *wait_ms, const struct cache *cache,
                       struct cache_index *index, size_t number, struct error *err)
{
    struct cache_entry *entry = cache_index_entry(index, number), old = *entry;
    hold->start = choose_start(wait_ms, &old, hold);
    hold->claimed_us = g_get_monotonic_time() + *wait_ms * 1000;
    char *id = random_hex(BUILD_ID_BYTES);
    *entry = (struct cache_entry){CACHE_BUILDING,
                                  hold->lineage,
                                  hold->key,
                                  hold->commit,
                                  id,
                                  .host = g_get_host_name(),
                                  .boot = cache->boot,
                                  .bytes = old.bytes,
                                  .cold_s = old.cold_s,
                                  .maker = hold->maker,
                                  .is_clean = hold->start != CHECKOUT_MOVE};
    take_hold(hold, cache, number, entry);
    int rc = cache_index_write(cache, index, err);
    g_free(id);
    return rc;
}

static int claim_folder(struct cache_hold *hold, int *wait_ms, const struct cache *cache,
                        struct cache_index *index, struct error *err)
{
    GArray *candidates = cache_index_candidates(cache, index, hold->lineage, !hold->wants_clean);
    size_t number = 0, beyond = index->entries->len;
    int rc = 0;
    /* With every folder in use, the cache grows past its limit for a while. */
    for (unsigned i = 0; rc == 0 && hold->lock < 0; i++) {
        number = i < candidates->len ? g_array_index(candidates, size_t, i) : ++beyond;
        rc = try_folder(&hold->lock, cache, number, LOCK_EX, err);
    }
    g_array_unref(candidates);
    return rc < 0 ? -1 : begin_build(hold, wait_ms, cache, index, number, err);
}

/* Looks for the wanted build. *awaited is its id if someone else is, or was, making it. */
static int find(struct cache_hold *hold, char **awaited, bool *must_wait, const struct cache *cache,
                struct cache_index *index, struct error *err)
{
    for (size_t number = 0; number < index->entries->len; number++) {
        const struct cache_entry *entry = cache_index_entry(index, number);
        if (g_strcmp0(entry->commit, hold->commit) != 0 || g_strcmp0(entry->lineage, hold->lineage) != 0 ||
            (hold->wants_clean && !is_clean_for(hold, entry)))
            continue;
        if (entry->state == CACHE_FAILED) {
            if (*awaited && g_strcmp0(entry->id, *awaited) == 0)
                return error_set(err, ERR_CONFLICT, "%s", entry->message ? entry->message : "");
            continue;
        }
        if (try_folder(&hold->lock, cache, number, LOCK_SH, err) < 0)
            return -1;
        if (hold->lock < 0) {
            g_free(*awaited);
            *awaited = g_strdup(entry->id);
            *must_wait = true;
            return 0;
        }
        take_hold(hold, cache, number, entry);
        hold->is_built = entry->state == CACHE_BUILT && g_file_test(hold->path, G_FILE_TEST_IS_DIR);
        if (hold->is_built)
            return 0;
        cache_release(hold);
    }
    return 0;
}

int cache_acquire(struct cache_hold *hold, const struct cache *cache, bool claim, struct runner *runner,
                  struct error *err)
{
    char *awaited = NULL;
    int rc = 0;
    bool must_wait = true;
    hold->lock = -1;
    for (int waits = 0; rc == 0 && must_wait; waits++) {
        int lock, settle_ms = 0;
        if ((rc = lock_index(&lock, cache, runner, err)) < 0)
            break;
        struct cache_index index = cache_index_read(cache);
        must_wait = false;
        rc = find(hold, &awaited, &must_wait, cache, &index, err);
        if (rc == 0 && claim && !must_wait && !hold->path)
            rc = claim_folder(hold, &settle_ms, cache, &index, err);
        cache_index_clear(&index);
        lock_release(&lock);
        if (rc == 0)
            rc = runner_pause(runner, must_wait ? (int)retry_pause_ms(waits, 1, LONGEST_PAUSE_MS) : settle_ms,
                              err);
    }
    g_free(awaited);
    return rc;
}

struct victim {
    size_t number;
    int lock;
};

/* Locks idle folders and empties their entries, until the rest fit. */
static GArray *choose_victims(const struct cache *cache, struct cache_index *index)
{
    GArray *victims = g_array_new(FALSE, FALSE, sizeof(struct victim));
    int64_t max_bytes = cache_index_max_bytes(cache, index);
    if (!cache_index_exceeds(index, cache->max_builds, max_bytes))
        return victims;
    GArray *by_age = cache_index_by_age(cache, index);
    for (unsigned i = 0; i < by_age->len && cache_index_exceeds(index, cache->max_builds, max_bytes); i++) {
        struct victim victim = {g_array_index(by_age, size_t, i), -1};
        struct error ignored;
        if (cache_index_entry(index, victim.number)->state != CACHE_EMPTY &&
            try_folder(&victim.lock, cache, victim.number, LOCK_EX, &ignored) == 0 && victim.lock >= 0) {
            *cache_index_entry(index, victim.number) = (struct cache_entry){CACHE_EMPTY};
            g_array_append_val(victims, victim);
        }
    }
    g_array_unref(by_age);
    return victims;
}

/* See worker/workspace/snapshot.h. */
static void drop_snapshot(const struct cache *cache, size_t number, const atomic_bool *cancel)
{
    char *path = cache_path(cache, number, "snapshot");
    struct error ignored;
    tree_empty(path, cancel, &ignored);
    g_free(path);
}

/* What cannot be deleted now is deleted, or reported, when the folder is next claimed. */
static void evict(const struct cache *cache, GArray *victims, bool are_unlisted, const atomic_bool *cancel)
{
    for (unsigned i = 0; i < victims->len; i++) {
        struct victim *victim = &g_array_index(victims, struct victim, i);
        char *path = cache_path(cache, victim->number, "checkout");
        struct error ignored;
        if (are_unlisted) {
            tree_empty(path, cancel, &ignored);
            drop_snapshot(cache, victim->number, cancel);
        }
        g_free(path);
        lock_release(&victim->lock);
    }
    g_array_unref(victims);
}

int cache_settle(struct cache_hold *hold, const struct cache *cache, const char *failure,
                 struct runner *runner, struct error *err)
{
    double seconds = (double)(g_get_monotonic_time() - hold->claimed_us) / G_USEC_PER_SEC;
    int64_t bytes = tree_size(hold->path, runner_cancel_flag(runner));
    int lock;
    if (lock_index(&lock, cache, runner, err) < 0)
        return -1;
    struct cache_index index = cache_index_read(cache);
    struct cache_entry *entry = cache_index_entry(&index, hold->number);
    /* The entry is gone if the index was damaged meanwhile. */
    if (entry->state != CACHE_EMPTY) {
        entry->state = failure ? CACHE_FAILED : CACHE_BUILT;
        entry->message = failure;
        entry->bytes = bytes;
        entry->settled_us = g_get_real_time();
        hold->is_clean = entry->is_clean = hold->start != CHECKOUT_MOVE;
        if (!failure)
            *(hold->start == CHECKOUT_MOVE ? &entry->warm_s : &entry->cold_s) = seconds;
    }
    GArray *victims = choose_victims(cache, &index);
    int rc = cache_index_write(cache, &index, err);
    flock(hold->lock, LOCK_SH);
    hold->is_built = rc == 0 && !failure;
    cache_index_clear(&index);
    lock_release(&lock);
    evict(cache, victims, rc == 0, runner_cancel_flag(runner));
    return rc;
}

/* The index cannot be written yet, but an entry counts for nothing once its checkout has gone. */
static void purge_folder(const struct cache *cache, struct cache_index *index, size_t number,
                         const atomic_bool *cancel)
{
    char *checkout = cache_path(cache, number, "checkout"), *trash = cache_path(cache, number, "trash");
    struct error ignored;
    if (rename(checkout, trash) == 0)
        *cache_index_entry(index, number) = (struct cache_entry){CACHE_EMPTY};
    tree_empty(trash, cancel, &ignored);
    drop_snapshot(cache, number, cancel);
    g_free(trash);
    g_free(checkout);
}

void cache_purge(const struct cache *cache, struct runner *runner)
{
    struct error ignored;
    int index_lock;
    if (lock_index(&index_lock, cache, runner, &ignored) < 0)
        return;
    struct cache_index index = cache_index_read(cache);
    for (size_t number = 0; number < index.entries->len; number++) {
        int lock = -1;
        if (try_folder(&lock, cache, number, LOCK_EX, &ignored) == 0 && lock >= 0)
            purge_folder(cache, &index, number, runner_cancel_flag(runner));
        lock_release(&lock);
    }
    cache_index_write(cache, &index, &ignored);
    cache_index_clear(&index);
    lock_release(&index_lock);
}

void cache_release(struct cache_hold *hold)
{
    if (hold->path)
        lock_release(&hold->lock);
    g_clear_pointer(&hold->path, g_free);
    g_clear_pointer(&hold->id, g_free);
    hold->is_built = hold->is_clean = false;
}

void cache_list(const struct cache *cache, json_t *builds)
{
    struct cache_index index = cache_index_read(cache);
    ARRAY_EACH (struct cache_entry, entry, index.entries)
        if (entry->state == CACHE_BUILT)
            json_array_append_new(builds, record_encode(&(struct cached_build){entry->key, entry->commit},
                                                        cached_build_fields));
    cache_index_clear(&index);
}
