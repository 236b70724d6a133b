/* Reads the table that Go 1.18 and later keep for their own stack traces. It is there even under plain `go test`, which
 * leaves out DWARF and the symbols. */
#pragma once

#include "base/trace/code/rows.h"

/* Adds its functions and rows, but not those of the standard library. False if elf has no table that we can read. */
bool go_lines_read(struct rows *rows, struct image *image, Elf *elf);
