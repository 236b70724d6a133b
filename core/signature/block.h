/* The lines that belong to one match of a rule, as one text with its secrets removed. */
#pragma once

#include "core/signature/window.h"

struct block_line {
    size_t start; /* in the block's text */
    int64_t position;
    int distance;
    bool needed; /* the signature was read from it */
    bool shown;  /* it is of interest, as a frame is */
};

struct block {
    GString *text;  /* each line ends in a line feed */
    GArray *lines;  /* struct block_line */
    unsigned first; /* the line that the rule's start matched; those before it are context */
    bool delimited; /* the rule says where it ends, so all of it belongs to the failure */
};

/* Matches the rule's start against the line, and leaves the window with the margin that goes with it. */
bool block_starts_at(struct window *window, int number, const struct rule *rule);
/* Reads the block that starts at that line. Its context goes no further back than the position after floor. */
void block_read(struct block *block, struct window *window, int number, const struct rule *rule,
                int64_t floor);
void block_clear(struct block *block);
struct block_line *block_line(const struct block *block, unsigned index);
/* Where the line ends in the text, before its line feed. */
size_t block_line_end(const struct block *block, unsigned index);
/* Marks the lines that this part of the text lies on. */
void block_mark(struct block *block, size_t start, size_t end, bool needed);
/* The last line of interest or, with whole, the last that is not blank. */
unsigned block_last(const struct block *block, bool whole);

/* Where the latest search found no test, so that the next need go back no further. All zeros at first. */
struct unmarked {
    int64_t end;
    unsigned stream;
    size_t margin_size;
};

/* The nearest line before that one which says that a test began; NULL if there is none or the test has ended.
 * The window's match holds its groups. */
const struct line *block_find_test_marker(struct window *window, int number, struct unmarked *known);
