/* Gives Python sitecustomize.py, which keeps it on the code of the checkout. */
#pragma once

#include "base/error.h"

/* Writes the hook below cache_dir. *folder is for PYTHONPATH; free it with g_free(). */
int python_hook_install(char **folder, const char *cache_dir, struct error *err);
/* Installs it there, and puts it on the PYTHONPATH of *env unless a copy of it is on that already. */
int python_hook_add(char ***env, const char *parent, struct error *err);
