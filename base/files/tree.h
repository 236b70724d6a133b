/* Folders that builds and tests have written in. Nothing here follows a symbolic link below the root. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#include "base/error.h"

/* Makes the folder and its parents, for our user alone. */
int tree_make(const char *path, struct error *err);
/* Leaves an empty folder at path, whatever was there. cancel may be NULL. */
int tree_empty(const char *path, const atomic_bool *cancel, struct error *err);
/* Bytes on disk; too few if cancelled. */
int64_t tree_size(const char *path, const atomic_bool *cancel);
/* What our user can still write on the disk that holds path. INT64_MAX if that does not apply. */
int64_t tree_free_bytes(const char *path);

/* Whether path is relative and has no "..". */
bool tree_is_inside(const char *path);
/* Writes a file, a folder or a link to bytes, as mode says, in place of any file at root/path. */
int tree_write(const char *root, const char *path, mode_t mode, const void *bytes, size_t size,
               struct error *err);
/* Like tree_write(), but yields an empty file to write to and close. */
int tree_create(int *fd, const char *root, const char *path, mode_t mode, struct error *err);
int tree_append(int fd, const void *bytes, size_t size, const char *path, struct error *err);

/* The paths below root that match, or lie in a folder that matches, in order. "**" stands for any number of
 * folders. Free with g_ptr_array_unref(). */
GPtrArray *tree_glob(const char *root, char **globs);
