#include "cli/charsets.h"

#include <glib.h>
#include <locale.h>
#include <sys/auxv.h>

static void use_utf8(void)
{
    setlocale(LC_CTYPE, "C.UTF-8");
}

/* The first converter makes the C library read its list of them, once and for all. */
static void list_converters(void)
{
    GIConv converter = g_iconv_open("UTF-8", "UTF-16");
    if (converter != (GIConv)-1)
        g_iconv_close(converter);
}

/* The variable is put back, since the builds and tests that heisen starts use the machine's own C library. */
static void load_from(const char *variable, const char *folder, const char *name, void (*load)(void))
{
    char *before = g_strdup(g_getenv(variable)), *path = g_build_filename(folder, "..", "lib", name, NULL);
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        g_setenv(variable, path, TRUE);
    load();
    if (before)
        g_setenv(variable, before, TRUE);
    else
        g_unsetenv(variable);
    g_free(path);
    g_free(before);
}

void charsets_init(void)
{
    /* The portable archive starts heisen through its own loader, and brings the files of its own C library. */
    char *loader = getauxval(AT_BASE) ? NULL : g_file_read_link("/proc/self/exe", NULL);
    if (!loader) {
        use_utf8();
        return;
    }
    char *folder = g_path_get_dirname(loader);
    load_from("GCONV_PATH", folder, "gconv", list_converters);
    load_from("LOCPATH", folder, "locale", use_utf8);
    g_free(folder);
    g_free(loader);
}
