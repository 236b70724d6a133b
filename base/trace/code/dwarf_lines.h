/* Reads DWARF, through libdw. */
#pragma once

#include "base/trace/code/rows.h"

/* Adds the rows that begin statements. Code starts at code_address. */
void dwarf_lines_read(struct rows *rows, Elf *elf, uint64_t code_address);
/* The innermost function at an address, even an inlined one; or NULL. */
const char *dwarf_lines_function(Dwarf *dwarf, uint64_t address);
