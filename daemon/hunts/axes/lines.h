/* Follows source lines from one commit to another. */
#pragma once

#include "daemon/common/git/repo.h"

struct source_line {
    char *file; /* the end of its path */
    int number;
};

enum line_fate { LINE_FOUND, LINE_GONE };

/* Finds where the line is at another commit, though it has moved or been reworded, or its file has. The caller frees
 * out->file with g_free(). For LINE_GONE, *out is the nearest line, or has no file. */
enum line_fate line_follow(struct source_line *out, git_repository *repo, const char *from, const char *to,
                           const struct source_line *line);
/* Appends FILE:LINE for each stretch of the commit's source that differs from the other's. If there are many it
 * appends only FILE, and if those are many too, nothing. */
void lines_add_changed(json_t *places, git_repository *repo, const char *commit, const char *other);
