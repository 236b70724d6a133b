/* The lines around a hit, stripped as they are asked for. Line 0 is the first that the hit's own raw line
 * holds; earlier ones have negative numbers. */
#pragma once

#include "core/signature/prefilter.h"
#include "core/signature/strip.h"

struct window {
    const struct rules *rules;
    struct match *match;
    const struct hit *hit;
    GPtrArray *ahead, *behind; /* struct line, each in order of distance from the hit */
    size_t read_from, read_to; /* the raw text that those came from */
    size_t line_from;          /* where the last line ahead begins */
    int own_lines;             /* how many the hit's raw line holds */
    /* A prefix that no rule describes but that neighbouring lines share. It is left out of every text. */
    const char *margin;
    size_t margin_size;
};

void window_init(struct window *window, struct match *match, const struct rules *rules,
                 const struct hit *hit);
void window_clear(struct window *window);
/* NULL beyond the text that is at hand. */
const struct line *window_line(struct window *window, int number);
/* A block then holds only the lines that have the same owner as its start. */
void window_set_owner(struct window *window, int number, unsigned owner);
/* Drops the first bytes of a line's text for good, and the known prefixes that follow them. */
void window_cut(struct window *window, int number, size_t size);
/* The line's text without the margin. */
const char *window_text(const struct window *window, const struct line *line);
/* Steps through the margins that the line shares with its neighbours, the longest first. False, with no
 * margin set, after the last. */
bool window_next_margin(struct window *window, int number);

const char *skip_indentation(const char *text);
