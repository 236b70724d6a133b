/* Chooses the format of a text, and feeds it to that format's reader. */
#pragma once

#include "core/report/collector.h"
#include "core/report/stream.h"

bool text_is_binary(const struct chunk *head);
/* Turns no-break spaces into spaces, in place, and returns the new size. */
size_t text_plain_spaces(char *text, size_t size);
/* Reads on through head, the first chunk of UTF-8, to the end of its stream. */
int text_read(struct collector *collector, struct chunk *head, struct error *err);
