/* The user's own reproducer: files and a patch that go into every checkout. */
#pragma once

#include "daemon/hunts/spec.h"

enum { CARRY_MAX_BYTES = 16 << 20 };

/* Reads what source.carry and source.patch_file name into source.files and source.patch, and makes those
 * names absolute. A file inside top keeps its place; any other lands in source.folder. */
int carry_load(struct hunt_spec *spec, const char *top, struct error *err);
