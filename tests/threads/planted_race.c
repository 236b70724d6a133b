/* Shows that glib_order.c hides no race, and invents none. */
#include <glib.h>

static GMutex lock;
static volatile int guarded, unguarded;

static void *count(void *unused)
{
    g_mutex_lock(&lock);
    guarded++;
    g_mutex_unlock(&lock);
    unguarded++;
    return NULL;
}

int main(void)
{
    GThread *other = g_thread_new("other", count, NULL);
    count(NULL);
    g_thread_join(other);
    return 0;
}
