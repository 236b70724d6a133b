/* GLib builds its locks on futexes, which ThreadSanitizer cannot see. These wrappers tell it what they order. */
#include <glib.h>
#include <sanitizer/tsan_interface.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*): the linker and the sanitizer choose these names */
#define WRAP(type, name, ...)        \
    type __real_##name(__VA_ARGS__); \
    type __wrap_##name(__VA_ARGS__); \
    type __wrap_##name(__VA_ARGS__)

const char *__tsan_default_suppressions(void);

/* These libraries order their own memory in ways that it cannot see either. jansson compares a count with
 * its mark for constants before it changes the count atomically. */
const char *__tsan_default_suppressions(void)
{
    return "called_from_lib:libglib-2.0.so\ncalled_from_lib:libsqlite3.so\n"
           "race_top:json_incref\nrace_top:json_decref\n";
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*) */

WRAP(void, g_mutex_lock, GMutex *mutex)
{
    __real_g_mutex_lock(mutex);
    __tsan_acquire(mutex);
}

WRAP(void, g_mutex_unlock, GMutex *mutex)
{
    __tsan_release(mutex);
    __real_g_mutex_unlock(mutex);
}

WRAP(void, g_cond_wait, GCond *cond, GMutex *mutex)
{
    __tsan_release(mutex);
    __real_g_cond_wait(cond, mutex);
    __tsan_acquire(mutex);
}

WRAP(gboolean, g_cond_wait_until, GCond *cond, GMutex *mutex, gint64 end_us)
{
    __tsan_release(mutex);
    gboolean signalled = __real_g_cond_wait_until(cond, mutex, end_us);
    __tsan_acquire(mutex);
    return signalled;
}

WRAP(gboolean, g_once_init_enter, void *location)
{
    gboolean first = __real_g_once_init_enter(location);
    __tsan_acquire(location);
    return first;
}

WRAP(void, g_once_init_leave, void *location, gsize value)
{
    __tsan_release(location);
    __real_g_once_init_leave(location, value);
}

struct once_work {
    GOnce *once;
    GThreadFunc function;
    void *data;
};

static void *do_once_work(void *data)
{
    struct once_work *work = data;
    void *result = work->function(work->data);
    __tsan_release(work->once);
    return result;
}

WRAP(void *, g_once_impl, GOnce *once, GThreadFunc function, void *data)
{
    void *result = __real_g_once_impl(once, do_once_work, &(struct once_work){once, function, data});
    __tsan_acquire(once);
    return result;
}

WRAP(void, g_async_queue_push, GAsyncQueue *queue, void *item)
{
    __tsan_release(item);
    __real_g_async_queue_push(queue, item);
}

WRAP(void, g_async_queue_push_front, GAsyncQueue *queue, void *item)
{
    __tsan_release(item);
    __real_g_async_queue_push_front(queue, item);
}

WRAP(void *, g_async_queue_try_pop, GAsyncQueue *queue)
{
    void *item = __real_g_async_queue_try_pop(queue);
    if (item)
        __tsan_acquire(item);
    return item;
}

struct pool_work {
    GFunc function;
    void *data;
};

static void do_pool_work(void *item, void *data)
{
    __tsan_acquire(item);
    struct pool_work *work = data;
    work->function(item, work->data);
    __tsan_release(work);
}

WRAP(GThreadPool *, g_thread_pool_new, GFunc function, void *data, int threads, gboolean own, GError **error)
{
    struct pool_work *work = g_new(struct pool_work, 1);
    *work = (struct pool_work){function, data};
    return __real_g_thread_pool_new(do_pool_work, work, threads, own, error);
}

WRAP(gboolean, g_thread_pool_push, GThreadPool *pool, void *item, GError **error)
{
    __tsan_release(item);
    return __real_g_thread_pool_push(pool, item, error);
}

WRAP(void, g_thread_pool_free, GThreadPool *pool, gboolean at_once, gboolean wait)
{
    struct pool_work *work = pool->user_data;
    g_assert(wait);
    __real_g_thread_pool_free(pool, at_once, wait);
    __tsan_acquire(work);
    g_free(work);
}

static _Thread_local GDestroyNotify box_clearer;

static void clear_box(void *box)
{
    __tsan_acquire(box);
    box_clearer(box);
}

WRAP(void, g_atomic_rc_box_release_full, void *box, GDestroyNotify clear)
{
    __tsan_release(box);
    box_clearer = clear;
    __real_g_atomic_rc_box_release_full(box, clear_box);
}
