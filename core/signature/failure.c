#include "core/signature/failure.h"

#include <glib.h>

void failure_free(void *failure)
{
    struct failure *f = failure;
    if (!f)
        return;
    g_free(f->test);
    g_free(f->rule);
    g_free(f->kind);
    g_free(f->key);
    g_free(f->line);
    json_decref(f->fields);
    json_decref(f->files);
    json_decref(f->stress);
    g_free(f->excerpt);
    g_free(f);
}
