/* Reads DWARF, through libdw. */
#pragma once

#include "base/trace/code/rows.h"

/* Adds the rows that begin statements. Code starts at code_address. */
void dwarf_lines_read(struct rows *rows, Elf *elf, uint64_t code_address);
/* The name of the inlined function at an address that has this line of a file, or NULL if the line is not inlined. */
const char *dwarf_lines_inlined(Dwarf *dwarf, uint64_t address, const char *path, uint32_t line);
