#include "worker/cache.h"

#include <stdio.h>
#include <sys/file.h>
#include <time.h>

#include "base/random.h"
#include "worker/lock.h"
#include "worker/tree.h"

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
    char *path = cache_index_path(cache, number, "lock");
    int rc = lock_open(lock, path, err);
    g_free(path);
    if (rc == 0 && flock(*lock, operation | LOCK_NB) < 0)
        lock_release(lock);
    return rc;
}

static void hold(struct cache_entry *entry, const struct cache *cache, size_t number, const json_t *label)
{
    entry->number = number;
    entry->path = cache_index_path(cache, number, "checkout");
    entry->id = g_strdup(json_get_text(label, "id", ""));
    entry->inherited_us = json_get_int(label, "inherited_us", 0);
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    futimens(entry->lock, (struct timespec[]){now, now});
}

/* Python's .pyc files, and some build tools, miss a change made in the same second as the one before. So a
 * folder waits for the next second, or loses its build products if they are cheaper than that. */
static enum checkout_start choose_start(int *wait_ms, const json_t *old, const char *lineage)
{
    if (!cache_label_is(old, "lineage", lineage) || cache_label_is(old, "state", "building"))
        return CHECKOUT_AFRESH;
    if (cache_label_is(old, "state", "failed"))
        return CHECKOUT_SCRUB;
    int64_t next_second_us = (json_get_int(old, "settled_us", 0) / G_USEC_PER_SEC + 1) * G_USEC_PER_SEC;
    int64_t wait_us = next_second_us + FILE_CLOCK_LAG_US - g_get_real_time();
    if ((double)wait_us > MIN(json_get_real(old, "cold_s", 0), 2) * G_USEC_PER_SEC)
        return CHECKOUT_SCRUB;
    *wait_ms = wait_us > 0 ? (int)(wait_us / 1000) : 0;
    return CHECKOUT_MOVE;
}

static int relabel(struct cache_entry *entry, int *wait_ms, const struct cache *cache, json_t *labels,
                   size_t number, struct error *err)
{
    while (json_array_size(labels) <= number)
        json_array_append_new(labels, json_null());
    const json_t *old = json_array_get(labels, number);
    entry->start = choose_start(wait_ms, old, entry->lineage);
    entry->old_build_us = json_get_int(old, "settled_us", 0);
    entry->claimed_us = g_get_monotonic_time() + *wait_ms * 1000;
    char *id = random_hex(BUILD_ID_BYTES);
    json_t *label =
        json_pack("{ss ss ss ss ss sI sf}", "lineage", entry->lineage, "key", entry->key, "commit",
                  entry->commit, "state", "building", "id", id, "bytes",
                  (json_int_t)json_get_int(old, "bytes", 0), "cold_s", json_get_real(old, "cold_s", 0));
    g_free(id);
    bool moves = !cache_label_is(old, "commit", entry->commit);
    json_object_set(label, "inherited_us", json_object_get(old, moves ? "settled_us" : "inherited_us"));
    cache_label_stamp(label, cache);
    hold(entry, cache, number, label);
    json_array_set_new(labels, number, label);
    return cache_index_write(cache, labels, err);
}

static int claim_folder(struct cache_entry *entry, int *wait_ms, const struct cache *cache, json_t *labels,
                        struct error *err)
{
    GArray *candidates = cache_index_candidates(cache, labels, entry->lineage);
    size_t number = 0, beyond = json_array_size(labels);
    int rc = 0;
    /* With every folder in use, the cache grows past its limit for a while. */
    for (unsigned i = 0; rc == 0 && entry->lock < 0; i++) {
        number = i < candidates->len ? g_array_index(candidates, size_t, i) : ++beyond;
        rc = try_folder(&entry->lock, cache, number, LOCK_EX, err);
    }
    g_array_unref(candidates);
    return rc < 0 ? -1 : relabel(entry, wait_ms, cache, labels, number, err);
}

/* *awaited is the id of a build of ours that someone else is, or was, making. */
static int find(struct cache_entry *entry, char **awaited, bool *must_wait, int *wait_ms,
                const struct cache *cache, json_t *labels, struct error *err)
{
    JSON_EACH (label, labels) {
        if (!cache_label_is(label, "commit", entry->commit) ||
            !cache_label_is(label, "lineage", entry->lineage))
            continue;
        if (cache_label_is(label, "state", "failed")) {
            if (*awaited && cache_label_is(label, "id", *awaited))
                return error_set(err, ERR_CONFLICT, "%s", json_get_text(label, "message", ""));
            continue;
        }
        bool is_doubted = entry->doubted_id && cache_label_is(label, "id", entry->doubted_id);
        if (try_folder(&entry->lock, cache, label_index, is_doubted ? LOCK_EX : LOCK_SH, err) < 0)
            return -1;
        if (entry->lock < 0) {
            g_free(*awaited);
            *awaited = g_strdup(json_get_text(label, "id", ""));
            *must_wait = true;
            return 0;
        }
        if (is_doubted)
            return relabel(entry, wait_ms, cache, labels, label_index, err);
        hold(entry, cache, label_index, label);
        entry->is_built =
            cache_label_is(label, "state", "built") && g_file_test(entry->path, G_FILE_TEST_IS_DIR);
        if (entry->is_built)
            return 0;
        cache_release(entry);
    }
    return 0;
}

int cache_acquire(struct cache_entry *entry, const struct cache *cache, bool claim, struct runner *runner,
                  struct error *err)
{
    char *awaited = NULL;
    int rc = 0;
    bool must_wait = true;
    entry->lock = -1;
    for (int pause_ms = 1; rc == 0 && must_wait; pause_ms = MIN(pause_ms * 2, LONGEST_PAUSE_MS)) {
        int lock, settle_ms = 0;
        if ((rc = lock_index(&lock, cache, runner, err)) < 0)
            break;
        json_t *labels = cache_index_read(cache);
        must_wait = false;
        rc = find(entry, &awaited, &must_wait, &settle_ms, cache, labels, err);
        if (rc == 0 && claim && !must_wait && !entry->path)
            rc = claim_folder(entry, &settle_ms, cache, labels, err);
        json_decref(labels);
        lock_release(&lock);
        if (rc == 0)
            rc = runner_pause(runner, must_wait ? pause_ms : settle_ms, err);
    }
    g_free(awaited);
    return rc;
}

struct victim {
    size_t number;
    int lock;
};

/* Unlabels and locks idle folders until the rest fit. */
static GArray *choose_victims(const struct cache *cache, json_t *labels)
{
    GArray *victims = g_array_new(FALSE, FALSE, sizeof(struct victim));
    int64_t max_bytes = cache_index_max_bytes(cache, labels);
    if (!cache_index_exceeds(labels, cache->max_builds, max_bytes))
        return victims;
    GArray *by_age = cache_index_by_age(cache, labels);
    for (unsigned i = 0; i < by_age->len && cache_index_exceeds(labels, cache->max_builds, max_bytes); i++) {
        struct victim victim = {g_array_index(by_age, size_t, i), -1};
        struct error ignored;
        if (json_is_object(json_array_get(labels, victim.number)) &&
            try_folder(&victim.lock, cache, victim.number, LOCK_EX, &ignored) == 0 && victim.lock >= 0) {
            json_array_set_new(labels, victim.number, json_null());
            g_array_append_val(victims, victim);
        }
    }
    g_array_unref(by_age);
    return victims;
}

/* What cannot be deleted now is deleted, or reported, when the folder is next claimed. */
static void evict(const struct cache *cache, GArray *victims, bool are_unlabelled, const atomic_bool *cancel)
{
    for (unsigned i = 0; i < victims->len; i++) {
        struct victim *victim = &g_array_index(victims, struct victim, i);
        char *path = cache_index_path(cache, victim->number, "checkout");
        struct error ignored;
        if (are_unlabelled)
            tree_empty(path, cancel, &ignored);
        g_free(path);
        lock_release(&victim->lock);
    }
    g_array_unref(victims);
}

int cache_settle(struct cache_entry *entry, const struct cache *cache, const char *failure,
                 struct runner *runner, struct error *err)
{
    double seconds = (double)(g_get_monotonic_time() - entry->claimed_us) / G_USEC_PER_SEC;
    int64_t bytes = tree_size(entry->path, runner_cancel_flag(runner));
    int lock;
    if (lock_index(&lock, cache, runner, err) < 0)
        return -1;
    json_t *labels = cache_index_read(cache);
    json_t *label = json_array_get(labels, entry->number);
    json_object_update_new(label, json_pack("{ss ss* sI sI}", "state", failure ? "failed" : "built",
                                            "message", failure, "bytes", (json_int_t)bytes, "settled_us",
                                            (json_int_t)g_get_real_time()));
    if (entry->start != CHECKOUT_MOVE)
        json_object_del(label, "inherited_us");
    if (!failure)
        json_object_set_new(label, entry->start == CHECKOUT_MOVE ? "warm_s" : "cold_s", json_real(seconds));
    GArray *victims = choose_victims(cache, labels);
    int rc = cache_index_write(cache, labels, err);
    flock(entry->lock, LOCK_SH);
    entry->is_built = rc == 0 && !failure;
    json_decref(labels);
    lock_release(&lock);
    evict(cache, victims, rc == 0, runner_cancel_flag(runner));
    return rc;
}

/* The index cannot be written yet, but a label counts for nothing once its checkout has gone. */
static void shed_folder(const struct cache *cache, json_t *labels, size_t number, const atomic_bool *cancel)
{
    char *checkout = cache_index_path(cache, number, "checkout"),
         *trash = cache_index_path(cache, number, "trash");
    struct error ignored;
    if (rename(checkout, trash) == 0)
        json_array_set_new(labels, number, json_null());
    tree_empty(trash, cancel, &ignored);
    g_free(trash);
    g_free(checkout);
}

void cache_shed(const struct cache *cache, struct runner *runner)
{
    struct error ignored;
    int index_lock;
    if (lock_index(&index_lock, cache, runner, &ignored) < 0)
        return;
    json_t *labels = cache_index_read(cache);
    for (size_t number = 0; number < json_array_size(labels); number++) {
        int lock = -1;
        if (try_folder(&lock, cache, number, LOCK_EX, &ignored) == 0 && lock >= 0)
            shed_folder(cache, labels, number, runner_cancel_flag(runner));
        lock_release(&lock);
    }
    cache_index_write(cache, labels, &ignored);
    json_decref(labels);
    lock_release(&index_lock);
}

void cache_release(struct cache_entry *entry)
{
    if (entry->path)
        lock_release(&entry->lock);
    g_clear_pointer(&entry->path, g_free);
    g_clear_pointer(&entry->id, g_free);
    entry->is_built = false;
}

json_t *cache_builds(const struct cache *cache)
{
    json_t *labels = cache_index_read(cache), *builds = json_array();
    JSON_EACH (label, labels)
        if (cache_label_is(label, "state", "built"))
            json_array_append_new(builds, json_pack("{ss ss}", "key", json_get_text(label, "key", ""),
                                                    "commit", json_get_text(label, "commit", "")));
    json_decref(labels);
    return builds;
}
