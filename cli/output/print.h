/* Printing. Text from logs may hold anything, so none of it reaches a terminal unfiltered. */
#pragma once

#include <glib.h>
#include <stdio.h>

#include "base/json.h"

enum ink { INK_PLAIN, INK_BOLD, INK_DIM, INK_RED, INK_GREEN, INK_YELLOW };

/* As print_json() writes it, less the line feed. Free with g_free(). */
char *printed_json(const json_t *value);
/* One line of JSON on standard output. */
void print_json(const json_t *value);
/* Control characters other than newline and tab are replaced. Ink shows only on a terminal, without NO_COLOR. */
void print_to(FILE *stream, enum ink ink, const char *fmt, ...) G_GNUC_PRINTF(3, 4);
#define print(...) print_to(stdout, INK_PLAIN, __VA_ARGS__)
/* "label  text" in two columns, with the text's further lines indented. */
void print_field(const char *label, const char *fmt, ...) G_GNUC_PRINTF(2, 3);
/* 0 if the stream is not a terminal. */
int terminal_width(FILE *stream);
