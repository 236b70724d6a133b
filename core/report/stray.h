/* The text of a result file that belongs to no test: a harness's crash, a compiler's error. */
#pragma once

#include "core/report/clip.h"
#include "core/report/collector.h"

struct stray {
    struct collector *collector;
    struct scan_context context;
    struct scanner *scanner;
    struct clip clip;
    size_t earlier_failures; /* of other files in the report */
};

void stray_init(struct stray *stray, struct collector *collector);
void stray_feed(struct stray *stray, const char *text, size_t size);
/* cut_short: the run did not get to its end, so something failed. */
void stray_finish(struct stray *stray, bool cut_short);
void stray_clear(struct stray *stray);
