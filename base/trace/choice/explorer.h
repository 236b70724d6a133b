/* Exploring: keeps what the runs of one command have reached, and draws pauses from that.
 *
 * Each run has one focus. Most runs take the test's own code if it has any, and otherwise its calls into the system. */
#pragma once

#include "base/trace/choice/coverage.h"
#include "base/trace/choice/pauses.h"

enum focus { FOCUS_OWN, FOCUS_LIBRARIES, FOCUS_CALLS };

struct explorer;

struct explorer *explorer_new(void);
/* Adds pauses for a run of argv. */
enum focus explorer_begin(struct explorer *explorer, struct pauses *pauses, char **argv,
                          const struct job_exploration *exploration, int64_t run);
/* seconds is how long the run took, apart from holds. */
void explorer_end(struct explorer *explorer, double seconds);

/* For an image that this run has loaded. It is borrowed until explorer_end(). */
struct coverage *explorer_coverage(struct explorer *explorer, struct image *image, const char *path,
                                   bool is_own);
void explorer_count_call(struct explorer *explorer, const struct call_place *call, const char *program);
/* An installed program, such as an interpreter, has started a thread or a process. */
void explorer_note_runtime(struct explorer *explorer);
/* Whether this run may probe the code of installed programs and libraries. */
bool explorer_looks_at_installed(const struct explorer *explorer, enum focus focus);
