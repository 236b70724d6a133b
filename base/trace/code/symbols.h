/* An image's symbol tables, and what the name of a symbol tells. */
#pragma once

#include "base/trace/code/image.h"

/* Adds the functions that elf names, in any order. */
void symbols_read(struct image *image, Elf *elf);
/* Sorts them, and keeps one name for each. */
void symbols_finish(struct image *image);

/* Whether it is part of a language's runtime or of a sanitizer, where a thread is never held. */
bool symbol_is_off_limits(const char *symbol);
/* As people write it, without parameters: cache::load for _ZN5cache4loadEv. Free with g_free(). */
char *symbol_plain_name(const char *symbol);
/* Whether name is the symbol, its plain name, or the end of that. */
bool symbol_has_name(const char *symbol, const char *name);
