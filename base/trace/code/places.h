/* Goes between the places of an image and their names, FILE:LINE and FUNCTION(). */
#pragma once

#include "base/trace/code/image.h"

/* A name taken apart. One of file and function is set. */
struct place_name {
    char *file, *function;
    uint32_t line; /* 0 for the whole file */
};

struct place_name place_name_parse(const char *text);
void place_name_clear(struct place_name *name);
/* Whether suffix is the last parts of path. */
bool path_has_suffix(const char *path, const char *suffix);

/* Appends the offsets at which a thread arrives at that place. */
void places_find(GArray *offsets, const struct image *image, const struct place_name *name);
/* With as little of the file's path as tells it from the others. NULL if it cannot be written. Free with g_free(). */
char *places_name(const struct image *image, uint32_t place);
/* The path of the file, if name is a line with a site at offset; or NULL. */
const char *places_path(const struct image *image, uint32_t offset, const struct place_name *name);
/* The function that a place with a site at offset was written in, or NULL. Free with g_free(). */
char *places_function(const struct image *image, uint32_t offset, const struct place_name *name);
