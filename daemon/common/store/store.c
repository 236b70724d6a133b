/* Writers take turns on one connection, in order of arrival. Those that follow each other without a gap form a write
 * batch: they share one transaction, and so one sync, and each returns only after its commit. Every turn but the first
 * is a savepoint, so a writer that fails undoes only its own changes.
 *
 * A savepoint costs a copy of every page that it changes, and passing the turn to another thread costs half as much as
 * storing a small report. So submitted work begins a new batch, and all that is waiting then runs in a single turn. */
#include "daemon/common/store/store.h"

#include <fcntl.h>
#include <limits.h>
#include <semaphore.h>
#include <stdlib.h>
#include <unistd.h>

#include "daemon/common/store/migrate.h"

/* Bounds how long the first writer of a batch waits for its commit. */
enum { MAX_BATCH_TURNS = 64 };
/* A page that changes many times between checkpoints is copied once. */
enum { CHECKPOINT_PAGES = 8192 };

/* Lives on the stack of the thread that waits for it. */
struct writer {
    bool begins_batch;
    store_work *work; /* or NULL, if it writes on its own thread */
    void *context;
    bool shared_turn; /* its work ran together with other work */
    bool done;
    int rc;
    struct error *err;
    sem_t wake; /* posted when it has the turn, and when it is done */
    GList link; /* in the queue, and then in the batch */
};

struct write_batch {
    int turns; /* 0 between transactions */
    GQueue writers;
};

struct store {
    char *path;
    GAsyncQueue *idle_readers;

    GMutex lock; /* guards the next two */
    GQueue queue;
    bool turn_taken;

    /* The rest belongs to the thread that has the turn. */
    struct db *writer;
    struct write_batch batch;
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
    store->idle_readers = g_async_queue_new_full((GDestroyNotify)db_close);
    store->writer = db_open(store->path);
    g_mutex_init(&store->lock);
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
    g_mutex_clear(&store->lock);
    g_free(store->path);
    g_free(store);
}

const char *store_path(const struct store *store)
{
    return store->path;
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

static void writer_init(struct writer *writer)
{
    writer->link.data = writer;
    sem_init(&writer->wake, 0, 0);
}

static void writer_sleep(struct writer *writer)
{
    TEMP_FAILURE_RETRY(sem_wait(&writer->wake));
}

/* Returns early, without the turn, if another thread has done the writer's work. */
static void take_turn(struct store *store, struct writer *writer)
{
    writer_init(writer);
    g_mutex_lock(&store->lock);
    bool waits = store->turn_taken;
    store->turn_taken = true;
    if (waits)
        g_queue_push_tail_link(&store->queue, &writer->link);
    g_mutex_unlock(&store->lock);
    if (waits)
        writer_sleep(writer);
}

static void pass_turn(struct store *store)
{
    g_mutex_lock(&store->lock);
    GList *next = g_queue_pop_head_link(&store->queue);
    store->turn_taken = next;
    g_mutex_unlock(&store->lock);
    if (next)
        sem_post(&((struct writer *)next->data)->wake);
}

static struct db *begin_turn(struct store *store)
{
    db_exec(store->writer, store->batch.turns++ ? "SAVEPOINT writer" : "BEGIN IMMEDIATE");
    return store->writer;
}

struct db *store_write(struct store *store)
{
    take_turn(store, &(struct writer){0});
    return begin_turn(store);
}

/* Nothing is lost if it fails, as it does during a backup: the log grows until a later one succeeds. */
static void checkpoint(struct store *store, bool truncate)
{
    db_checkpoint(store->writer, truncate);
    store->stuck_log_pages = db_log_pages(store->writer);
}

void store_checkpoint(struct store *store)
{
    take_turn(store, &(struct writer){.begins_batch = true});
    checkpoint(store, true);
    pass_turn(store);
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

static bool next_joins_batch(struct store *store)
{
    g_mutex_lock(&store->lock);
    const struct writer *next = g_queue_peek_head(&store->queue);
    bool joins = next && !next->begins_batch && store->batch.turns < MAX_BATCH_TURNS;
    g_mutex_unlock(&store->lock);
    return joins;
}

/* Commits if the transaction is intact, passes the turn on, and gives the batch's writers their results. */
static void end_batch(struct store *store, bool intact)
{
    struct error error, ignored;
    if (intact)
        db_exec(store->writer, "COMMIT");
    else
        error_format(&error, ERR_TRANSIENT, "%s: a write failed, and nothing was stored", store->path);
    bool failed = db_take_error(store->writer, &error) < 0 || !intact;
    if (db_in_transaction(store->writer))
        db_exec(store->writer, "ROLLBACK");
    db_take_error(store->writer, &ignored);
    /* If the disk is full, it may be full of the log. */
    if (failed || abs(db_log_pages(store->writer) - store->stuck_log_pages) >= CHECKPOINT_PAGES)
        checkpoint(store, failed);

    GQueue writers = store->batch.writers;
    store->batch = (struct write_batch){0};
    pass_turn(store);
    for (GList *link; (link = g_queue_pop_head_link(&writers));) {
        struct writer *writer = link->data;
        if (failed && writer->rc >= 0) {
            *writer->err = error;
            writer->rc = -1;
        }
        writer->done = true;
        sem_post(&writer->wake);
    }
}

/* Undoes the turn if the writer failed, and waits for the end of the batch. */
static void end_turn(struct store *store, struct writer *writer)
{
    struct db *db = store->writer;
    struct error ignored;
    if (db_take_error(db, writer->err) < 0)
        writer->rc = -1;
    bool has_savepoint = store->batch.turns > 1;
    if (writer->rc < 0)
        db_script(db, has_savepoint ? "ROLLBACK TO writer" : "ROLLBACK; BEGIN IMMEDIATE");
    if (has_savepoint)
        db_exec(db, "RELEASE writer");
    /* After a full disk or a failed write, SQLite may already have undone the whole transaction. */
    bool intact = db_take_error(db, &ignored) == 0;

    g_queue_push_tail_link(&store->batch.writers, &writer->link);
    if (intact && next_joins_batch(store))
        pass_turn(store);
    else
        end_batch(store, intact);
    writer_sleep(writer);
}

int store_end(struct store *store, struct db *db, int rc, struct error *err)
{
    if (db != store->writer)
        return end_read(store, db, rc, err);
    struct writer writer = {.rc = rc, .err = err};
    writer_init(&writer);
    end_turn(store, &writer);
    return writer.rc;
}

/* Runs the leader's work and all other submitted work in the queue, as the first turn of a batch. */
static void run_submitted(struct store *store, struct writer *leader)
{
    GQueue *others = &store->batch.writers;
    g_mutex_lock(&store->lock);
    for (GList *link = store->queue.head, *next; link; link = next) {
        next = link->next;
        if (((struct writer *)link->data)->work) {
            g_queue_unlink(&store->queue, link);
            g_queue_push_tail_link(others, link);
        }
    }
    g_mutex_unlock(&store->lock);

    struct db *db = begin_turn(store);
    leader->work(db, leader->context);
    for (GList *link = others->head; link; link = link->next) {
        struct writer *other = link->data;
        other->work(db, other->context);
    }
    leader->rc = db_take_error(db, leader->err);
    for (GList *link = others->head; link; link = link->next) {
        struct writer *other = link->data;
        other->rc = leader->rc;
        other->shared_turn = leader->shared_turn = true;
    }
    end_turn(store, leader);
}

int store_submit(struct store *store, store_work *work, void *context, struct error *err)
{
    struct writer writer = {.begins_batch = true, .work = work, .context = context, .err = err};
    take_turn(store, &writer);
    if (!writer.done)
        run_submitted(store, &writer);
    if (writer.rc == 0 || !writer.shared_turn)
        return writer.rc;
    /* The fault may have been in other work, so this gets a turn of its own. */
    struct db *db = store_write(store);
    work(db, context);
    return store_end(store, db, 0, err);
}
