/* A report's text, for those who read it again after the scanner. */
#pragma once

#include <stdio.h>

#include "base/error.h"

struct reread {
    FILE *input; /* NULL if there is no text */
    off_t start;
    FILE *copy;
};

/* Call it before the first reading, which must be from out->input. A pipe is copied. */
int reread_begin(struct reread *out, FILE *input, struct error *err);
int reread_rewind(const struct reread *text, struct error *err);
/* Accepts a zeroed one. */
void reread_clear(struct reread *text);
