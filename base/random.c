#include "base/random.h"

#include <glib.h>
#include <unistd.h>

char *random_hex(size_t bytes)
{
    unsigned char noise[64];
    g_assert(bytes <= sizeof noise);
    if (getentropy(noise, bytes) < 0)
        g_error("the kernel gives no random bytes");
    GString *hex = g_string_new(NULL);
    for (size_t i = 0; i < bytes; i++)
        g_string_append_printf(hex, "%02x", noise[i]);
    return g_string_free(hex, FALSE);
}
