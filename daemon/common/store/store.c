#include "daemon/common/store/store.h"

#include <fcntl.h>
#include <limits.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "daemon/common/store/migrate.h"

/* Bounds how long the first writer of a batch waits for its commit. */
enum { MAX_BATCH_WRITERS = 64 };
/* A page that changes many times between checkpoints is copied once. */
enum { CHECKPOINT_PAGES = 8192 };

/* The writers that share one transaction. All but the first work in a savepoint, which costs a copy of every page
 * that they change. Each holds a reference. */
struct batch {
    int writers;
    /* Posted once for each writer. With a condition, they would queue for a lock only to leave. */
    sem_t ended;
    int rc;
    struct error error;
};

struct store {
    char *path;
    GAsyncQueue *idle_readers;
    struct db *writer;
    GMutex write_lock;
    atomic_int waiting_writers;
    struct batch *batch; /* NULL between transactions */
    int stuck_log_pages; /* where the last checkpoint left the log */
};

static int create_file(const char *path, struct error *err)
{
    /* Closing a descriptor drops the process's locks on the file, so this comes before any connection. */
    char *folder = g_path_get_dirname(path);
    int fd = g_mkdir_with_parents(folder, 0700) < 0 ? -1 : open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    g_free(folder);
    return fd < 0 ? error_from_errno(err, "cannot open the database %s", path) : close(fd);
}

/* A process that was killed between a commit and its sync leaves rows that a power cut would still take. They
 * must not be acknowledged as a repeat before they are safe. SQLite holds no lock on this file. */
static int sync_log(const char *path, struct error *err)
{
    char *log_path = g_strconcat(path, "-wal", NULL);
    int fd = open(log_path, O_RDONLY | O_CLOEXEC);
    int rc = fd >= 0 && fdatasync(fd) < 0 ? error_from_errno(err, "cannot sync %s", log_path) : 0;
    if (fd >= 0)
        close(fd);
    g_free(log_path);
    return rc;
}

static void close_reader(void *db)
{
    db_close(db);
}

int store_open(struct store **out, const char *path, struct error *err)
{
    if (create_file(path, err) < 0)
        return -1;
    /* Every name of the database must lead to the same log and the same locks. */
    char real_path[PATH_MAX];
    if (!realpath(path, real_path))
        return error_from_errno(err, "cannot open the database %s", path);
    if (sync_log(real_path, err) < 0)
        return -1;
    struct store *store = g_new0(struct store, 1);
    store->path = g_strdup(real_path);
    store->idle_readers = g_async_queue_new_full(close_reader);
    store->writer = db_open(store->path);
    g_mutex_init(&store->write_lock);
    db_script(store->writer,
              "PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA temp_store = MEMORY;"
              "PRAGMA cache_size = -32768; PRAGMA secure_delete = OFF; PRAGMA journal_size_limit = 67108864");
    if (migrate(store->writer, path, err) < 0) {
        store_close(store);
        return -1;
    }
    *out = store;
    return 0;
}

void store_close(struct store *store)
{
    if (!store)
        return;
    g_async_queue_unref(store->idle_readers);
    db_close(store->writer);
    g_mutex_clear(&store->write_lock);
    g_free(store->path);
    g_free(store);
}

char *store_side_path(const struct store *store, const char *name)
{
    return g_strconcat(store->path, "-files/", name, NULL);
}

struct db *store_read(struct store *store)
{
    struct db *db = g_async_queue_try_pop(store->idle_readers);
    if (!db) {
        db = db_open(store->path);
        db_script(db, "PRAGMA query_only = ON; PRAGMA temp_store = MEMORY");
    }
    db_exec(db, "BEGIN");
    return db;
}

static int end_read(struct store *store, struct db *db, int rc, struct error *err)
{
    db_exec(db, "COMMIT");
    if (db_take_error(db, err) < 0) {
        db_close(db);
        return -1;
    }
    /* Last in, first out: the warmest cache is used again. */
    g_async_queue_push_front(store->idle_readers, db);
    return rc;
}

struct db *store_write(struct store *store)
{
    store->waiting_writers++;
    g_mutex_lock(&store->write_lock);
    store->waiting_writers--;
    if (store->batch) {
        g_atomic_rc_box_acquire(store->batch);
    } else {
        store->batch = g_atomic_rc_box_new0(struct batch);
        sem_init(&store->batch->ended, 0, 0);
        db_exec(store->writer, "BEGIN IMMEDIATE");
    }
    if (store->batch->writers++ > 0)
        db_exec(store->writer, "SAVEPOINT writer");
    return store->writer;
}

/* Nothing is lost if it fails, as it does during a backup: the log grows until a later one succeeds. */
static void checkpoint(struct store *store, bool truncate)
{
    db_checkpoint(store->writer, truncate);
    store->stuck_log_pages = db_log_pages(store->writer);
}

void store_checkpoint(struct store *store)
{
    g_mutex_lock(&store->write_lock);
    if (!store->batch)
        checkpoint(store, true);
    g_mutex_unlock(&store->write_lock);
}

int store_rewrite(struct store *store, struct error *err)
{
    /* The copy is as large as the database, so it must not be in memory. */
    db_script(store->writer, "PRAGMA temp_store = FILE; VACUUM");
    int rc = db_take_error(store->writer, err);
    db_script(store->writer, "PRAGMA temp_store = MEMORY");
    if (!db_checkpoint(store->writer, true) && rc == 0)
        rc = error_set(err, ERR_TRANSIENT, "%s is being read by another program", store->path);
    return rc;
}

/* After a full disk or a failed write, SQLite may already have undone the whole transaction. */
static void end_batch(struct store *store, bool intact)
{
    struct batch *batch = store->batch;
    struct error ignored;
    if (intact)
        db_exec(store->writer, "COMMIT");
    batch->rc = db_take_error(store->writer, &batch->error) < 0 || !intact ? -1 : 0;
    if (db_in_transaction(store->writer))
        db_exec(store->writer, "ROLLBACK");
    db_take_error(store->writer, &ignored);
    /* If the disk is full, it may be full of the log. */
    if (batch->rc < 0 || abs(db_log_pages(store->writer) - store->stuck_log_pages) >= CHECKPOINT_PAGES)
        checkpoint(store, batch->rc < 0);
    store->batch = NULL;
}

static void clear_batch(void *batch)
{
    sem_destroy(&((struct batch *)batch)->ended);
}

static int end_write(struct store *store, struct db *db, int rc, struct error *err)
{
    struct batch *batch = store->batch;
    if (db_take_error(db, err) < 0)
        rc = -1;
    bool has_savepoint = batch->writers > 1;
    if (rc < 0)
        db_script(db, has_savepoint ? "ROLLBACK TO writer" : "ROLLBACK; BEGIN IMMEDIATE");
    if (has_savepoint)
        db_exec(db, "RELEASE writer");
    bool intact = db_take_error(db, &batch->error) == 0;
    if (!intact)
        error_format(&batch->error, ERR_TRANSIENT, "%s: a write failed, and nothing was stored", store->path);

    bool is_last = !intact || store->waiting_writers == 0 || batch->writers >= MAX_BATCH_WRITERS;
    if (is_last)
        end_batch(store, intact);
    g_mutex_unlock(&store->write_lock);
    for (int i = 0; is_last && i < batch->writers; i++)
        sem_post(&batch->ended);
    TEMP_FAILURE_RETRY(sem_wait(&batch->ended));
    if (rc >= 0 && batch->rc < 0) {
        *err = batch->error;
        rc = -1;
    }
    g_atomic_rc_box_release_full(batch, clear_batch);
    return rc;
}

int store_end(struct store *store, struct db *db, int rc, struct error *err)
{
    return db == store->writer ? end_write(store, db, rc, err) : end_read(store, db, rc, err);
}
