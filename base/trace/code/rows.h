/* Collects the rows of an image's line tables, and turns them into its places and sites. */
#pragma once

#include "base/trace/code/image.h"

struct rows;

struct rows *rows_new(struct image *image);
/* The number of the file with this path. */
uint32_t rows_file(struct rows *rows, const char *path);
/* Ignores an address outside the code. False once no more rows fit. */
bool rows_add(struct rows *rows, uint64_t address, uint32_t file, uint32_t line, bool is_inlined);
/* Frees rows. The image's functions must be complete and in order. */
void rows_finish(struct rows *rows);
