#include "worker/workspace/snapshot.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "base/files/lock.h"
#include "base/files/mirror.h"
#include "base/files/tree.h"

enum {
    CHANGES = IN_CREATE | IN_DELETE | IN_MODIFY | IN_CLOSE_WRITE | IN_ATTRIB | IN_MOVE,
    MAX_CHANGES = 10000, /* beyond these, the whole checkout is compared */
    PAUSE_MS = 1,
};

struct snapshot {
    struct runner *runner;
    bool always_takes_turns;
    GHashTable *writing; /* the lineages whose runs have written */
    char *checkout, *copy, *id, *lineage;
    /* Whoever waits for the turn holds the gate, so that slots which share it cannot keep it for ever. */
    int turn, gate;
    bool is_alone;

    int inotify;
    GHashTable *watched; /* folders from the top of the checkout, by watch descriptor */
    GHashTable *changed; /* likewise, paths */
    bool is_blind;       /* some folder could not be watched */
    bool has_lost_track;
};

struct snapshot *snapshot_new(struct runner *runner, bool takes_turns)
{
    struct snapshot *snapshot = g_new(struct snapshot, 1);
    *snapshot = (struct snapshot){runner,
                                  takes_turns,
                                  g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                                  .turn = -1,
                                  .gate = -1,
                                  .inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC),
                                  .watched = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                                  .changed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return snapshot;
}

static gboolean unwatch(void *descriptor, void *folder, void *snapshot)
{
    inotify_rm_watch(((struct snapshot *)snapshot)->inotify, GPOINTER_TO_INT(descriptor));
    return TRUE;
}

static void forget_build(struct snapshot *snapshot)
{
    g_hash_table_foreach_remove(snapshot->watched, unwatch, snapshot);
    lock_release(&snapshot->turn);
    lock_release(&snapshot->gate);
    g_clear_pointer(&snapshot->checkout, g_free);
    g_clear_pointer(&snapshot->copy, g_free);
    g_clear_pointer(&snapshot->id, g_free);
    g_clear_pointer(&snapshot->lineage, g_free);
}

void snapshot_free(struct snapshot *snapshot)
{
    forget_build(snapshot);
    if (snapshot->inotify >= 0)
        close(snapshot->inotify);
    g_hash_table_unref(snapshot->writing);
    g_hash_table_unref(snapshot->watched);
    g_hash_table_unref(snapshot->changed);
    g_free(snapshot);
}

static void watch(struct snapshot *snapshot, const char *folder)
{
    char *path = g_build_filename(snapshot->checkout, folder, NULL);
    int descriptor = inotify_add_watch(snapshot->inotify, path, CHANGES | IN_ONLYDIR | IN_DONT_FOLLOW);
    if (descriptor >= 0)
        g_hash_table_insert(snapshot->watched, GINT_TO_POINTER(descriptor), g_strdup(folder));
    else if (errno != ENOTDIR && errno != ENOENT)
        snapshot->is_blind = true;
    GDir *entries = descriptor >= 0 ? g_dir_open(path, 0, NULL) : NULL;
    for (const char *name; entries && !snapshot->is_blind && (name = g_dir_read_name(entries));) {
        char *inner = g_build_filename(folder, name, NULL);
        if (strcmp(name, BYTECODE_FOLDER) != 0)
            watch(snapshot, inner);
        g_free(inner);
    }
    g_clear_pointer(&entries, g_dir_close);
    g_free(path);
}

static void note(struct snapshot *snapshot, const struct inotify_event *event)
{
    const char *folder = g_hash_table_lookup(snapshot->watched, GINT_TO_POINTER(event->wd));
    const char *name = event->len ? event->name : "";
    if (event->mask & IN_Q_OVERFLOW || g_hash_table_size(snapshot->changed) >= MAX_CHANGES)
        snapshot->has_lost_track = true;
    else if (event->mask & IN_IGNORED)
        g_hash_table_remove(snapshot->watched, GINT_TO_POINTER(event->wd));
    else if (folder && strcmp(name, BYTECODE_FOLDER) != 0)
        g_hash_table_add(snapshot->changed, g_build_filename(folder, name, NULL));
}

/* Whether anything may have changed since the checkout was last restored. */
static bool has_changed(struct snapshot *snapshot)
{
    _Alignas(struct inotify_event) char events[4096];
    for (ssize_t size; (size = read(snapshot->inotify, events, sizeof events)) > 0;)
        for (const char *at = events; at < events + size;) {
            const struct inotify_event *event = (const void *)at;
            note(snapshot, event);
            at += sizeof *event + event->len;
        }
    return snapshot->is_blind || snapshot->has_lost_track || g_hash_table_size(snapshot->changed);
}

static int restore_path(struct snapshot *snapshot, const char *path, struct error *err)
{
    struct mirror mirror = {*path, BYTECODE_FOLDER, runner_cancel_flag(snapshot->runner)};
    char *to = g_build_filename(snapshot->checkout, path, NULL),
         *from = g_build_filename(snapshot->copy, path, NULL);
    int rc = mirror_copy(&mirror, to, from, err);
    if (!snapshot->is_blind)
        watch(snapshot, path);
    g_free(from);
    g_free(to);
    return rc;
}

/* A folder that changed is restored whole. Until then it may be a link, which must not be followed. */
static bool is_in_changed_folder(const struct snapshot *snapshot, const char *path)
{
    char *folder = g_strdup(path);
    bool found = false;
    for (char *slash; !found && (slash = strrchr(folder, '/'));) {
        *slash = '\0';
        found = g_hash_table_contains(snapshot->changed, folder);
    }
    g_free(folder);
    return found;
}

static int restore_changed(struct snapshot *snapshot, struct error *err)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, snapshot->changed);
    for (void *path; g_hash_table_iter_next(&each, &path, NULL);)
        if (!is_in_changed_folder(snapshot, path) && restore_path(snapshot, path, err) < 0)
            return -1;
    return 0;
}

/* For a slot that has the checkout to itself. */
static int restore(struct snapshot *snapshot, struct error *err)
{
    if (!has_changed(snapshot))
        return 0;
    int rc = snapshot->is_blind || snapshot->has_lost_track ? -1 : restore_changed(snapshot, err);
    if (rc < 0)
        rc = restore_path(snapshot, "", err);
    has_changed(snapshot); /* which takes the events that restoring caused */
    g_hash_table_remove_all(snapshot->changed);
    snapshot->has_lost_track = rc < 0;
    return rc;
}

static int wait_for_lock(struct snapshot *snapshot, int lock, int operation, struct error *err)
{
    while (flock(lock, operation | LOCK_NB) < 0) {
        if (errno != EWOULDBLOCK)
            return error_from_errno(err, "cannot lock %s", snapshot->checkout);
        if (runner_pause(snapshot->runner, PAUSE_MS, err) < 0)
            return -1;
    }
    return 0;
}

static int take_turn(struct snapshot *snapshot, bool alone, struct error *err)
{
    flock(snapshot->turn, LOCK_UN);
    snapshot->is_alone = alone;
    bool failed = wait_for_lock(snapshot, snapshot->gate, LOCK_EX, err) < 0 ||
                  wait_for_lock(snapshot, snapshot->turn, alone ? LOCK_EX : LOCK_SH, err) < 0;
    flock(snapshot->gate, LOCK_UN);
    return failed ? -1 : 0;
}

static char *beside_checkout(const struct snapshot *snapshot, const char *name)
{
    char *folder = g_path_get_dirname(snapshot->checkout), *path = g_build_filename(folder, name, NULL);
    g_free(folder);
    return path;
}

static int open_lock(int *lock, const struct snapshot *snapshot, const char *name, struct error *err)
{
    char *path = beside_checkout(snapshot, name);
    int rc = lock_open(lock, path, err);
    g_free(path);
    return rc;
}

/* The copy is in a folder that is named after the build once it is whole. */
static bool has_copy(const struct snapshot *snapshot)
{
    return g_file_test(snapshot->copy, G_FILE_TEST_IS_DIR);
}

static int make_copy(struct snapshot *snapshot, struct error *err)
{
    struct mirror mirror = {false, BYTECODE_FOLDER, runner_cancel_flag(snapshot->runner)};
    char *folder = g_path_get_dirname(snapshot->copy), *part = g_build_filename(folder, "part", NULL);
    int rc =
        tree_empty(folder, mirror.cancel, err) < 0 ? -1 : mirror_copy(&mirror, part, snapshot->checkout, err);
    if (rc == 0 && rename(part, snapshot->copy) < 0)
        rc = error_from_errno(err, "cannot make %s", snapshot->copy);
    g_free(part);
    g_free(folder);
    return rc;
}

/* Starts to watch while other slots may be running. What they have written already shows in a comparison. */
static int join(struct snapshot *snapshot, struct error *err)
{
    if (wait_for_lock(snapshot, snapshot->gate, LOCK_EX, err) < 0)
        return -1;
    bool is_first = !has_copy(snapshot);
    int rc = is_first ? make_copy(snapshot, err) : 0;
    has_changed(snapshot);
    g_hash_table_remove_all(snapshot->changed);
    snapshot->is_blind = false;
    watch(snapshot, "");
    flock(snapshot->gate, LOCK_UN);
    snapshot->has_lost_track = !is_first && mirror_differs(&(struct mirror){.spared = BYTECODE_FOLDER},
                                                           snapshot->checkout, snapshot->copy);
    return rc;
}

int snapshot_enter(struct snapshot *snapshot, const struct site *site, struct error *err)
{
    if (g_strcmp0(snapshot->id, site->id) == 0)
        return 0;
    forget_build(snapshot);
    snapshot->checkout = g_strdup(site->checkout);
    snapshot->lineage = g_strdup(site->lineage);
    char *folder = beside_checkout(snapshot, "snapshot");
    snapshot->copy = g_build_filename(folder, site->id, NULL);
    g_free(folder);
    if (open_lock(&snapshot->turn, snapshot, "turn.lock", err) < 0 ||
        open_lock(&snapshot->gate, snapshot, "gate.lock", err) < 0 || join(snapshot, err) < 0)
        return -1;
    snapshot->id = g_strdup(site->id);
    return 0;
}

int snapshot_begin_run(struct snapshot *snapshot, struct error *err)
{
    bool alone = snapshot->always_takes_turns || g_hash_table_contains(snapshot->writing, snapshot->lineage);
    if (take_turn(snapshot, alone, err) < 0 ||
        (!alone && has_changed(snapshot) && take_turn(snapshot, true, err) < 0))
        return -1;
    return snapshot->is_alone ? restore(snapshot, err) : 0;
}

bool snapshot_is_undisturbed(struct snapshot *snapshot)
{
    bool counts = snapshot->is_alone || !has_changed(snapshot);
    if (!counts)
        g_hash_table_add(snapshot->writing, g_strdup(snapshot->lineage));
    return counts;
}

void snapshot_end_run(struct snapshot *snapshot)
{
    flock(snapshot->turn, LOCK_UN);
}

void snapshot_leave(struct snapshot *snapshot)
{
    struct error ignored;
    /* If another slot has the turn, it will do this when it leaves. */
    if (snapshot->id && has_changed(snapshot) && flock(snapshot->turn, LOCK_EX | LOCK_NB) == 0) {
        restore(snapshot, &ignored);
        flock(snapshot->turn, LOCK_UN);
    }
}
