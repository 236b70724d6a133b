/* Finds an image's debug information on this machine. No server is ever asked. */
#pragma once

#include <gelf.h>

/* NULL if there is none. */
Elf_Scn *elf_section_named(Elf *elf, const char *name);
/* Opens the file that has the line tables of elf, which is at path: that file itself, or one that its build id or its
 * debug link names. Returns -1 if there is none. */
int debug_file_open(Elf *elf, int fd, const char *path);
