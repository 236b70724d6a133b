/* Gives Python sitecustomize.py, which keeps it on the code of the checkout. */
#pragma once

#include "base/error.h"

/* Writes the hook below cache_dir. *folder is for PYTHONPATH; free it with g_free(). */
int python_hook_install(char **folder, const char *cache_dir, struct error *err);
