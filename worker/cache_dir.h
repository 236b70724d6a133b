#pragma once

/* Where clones and checkouts go unless the user says otherwise. Free with g_free(). */
char *cache_dir_default(void);
