/* An image is a program or a library: its code, its functions, and the places in it where a thread can be held.
 * A place is a source line or, in an image with no lines, a function. Its sites are the instructions that start each
 * of its pieces. Offsets count from the start of the code segment. */
#pragma once

#include <elfutils/libdw.h>
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/trace/arch/arch.h"

struct function {
    uint32_t offset, size;
    const char *symbol;
};

struct site {
    uint32_t offset;
    uint32_t place : 31;
    uint32_t is_inlined : 1; /* known only in Go */
};

struct place {
    uint32_t file, line;
    uint32_t first; /* in offsets */
};

struct source_file {
    const char *path;
    uint32_t first_place, places;
};

/* From here on, 32-bit Arm code is of this kind: 'a' for Arm, 't' for Thumb or 'd' for data. */
struct code_kind {
    uint32_t offset;
    char kind;
};

struct image {
    uint64_t address, file_offset; /* of the code segment */
    uint32_t size;
    uint8_t *code;     /* followed by ARCH_CODE_BYTES of zeros */
    GArray *functions; /* by offset */
    GArray *kinds;     /* by offset */
    GArray *sites;     /* by offset */
    GArray *places;    /* by file and line */
    GArray *offsets;   /* of the sites, by place */
    GArray *files;     /* empty if there are no lines */
    GStringChunk *strings;
    Elf *debug_elf; /* these two are kept only if they are small, to name inlined functions */
    Dwarf *dwarf;
};

/* NULL unless fd is a program or library for this processor. path leads to its debug file; without one, only symbols
 * are read. */
struct image *image_read(int fd, const char *path);
struct image *image_ref(struct image *image);
void image_unref(struct image *image);
size_t image_bytes(const struct image *image);

/* These two are for arrays whose elements start with an offset. The search gives the first at or after offset. */
int offset_compare(const void *a, const void *b);
unsigned offset_search(GArray *array, uint32_t offset);
/* NULL if there is none. */
const struct function *image_function_at(const struct image *image, uint32_t offset);
struct trap image_trap_at(const struct image *image, uint32_t offset);
/* The offsets of a place's sites. */
const uint32_t *image_offsets_of(unsigned *count, const struct image *image, uint32_t place);
