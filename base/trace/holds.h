/* Keeps threads stopped, and lets them go on.
 *
 * A thread is running, held until its time is due, or stepping past a breakpoint that stays. One that only has to wait
 * for its turn to step is held too. */
#pragma once

#include "base/trace/run.h"

/* Lets a stopped thread go on after hold_us, which may be 0. */
void holds_add(struct run *run, struct thread *thread, int64_t hold_us);
void holds_release_due(struct run *run);
/* When that next has something to do, or INT64_MAX. */
int64_t holds_next_due_us(const struct run *run);
/* Makes the holds of its threads due now. */
void holds_cut_short(struct run *run, const struct process *process);
/* For a thread that has ended. */
void holds_forget(struct run *run, struct thread *thread);

/* Lets a thread that is not at a breakpoint go on now, with a signal or 0. If its process is leaving, this frees it. */
void holds_resume(struct run *run, struct thread *thread, int signal);
/* Call at the first stop of the thread that is stepping. */
void holds_end_step(struct run *run);
/* Lets go of all threads of the process, as soon as each can be stopped. */
void holds_leave(struct run *run, struct process *process);
/* Whether a SIGTRAP from an instruction waits to be delivered. */
bool holds_has_pending_trap(const struct thread *thread);
/* Refuses the run because the thread's memory is closed to us, unless the thread has been killed. */
void holds_check_access(struct run *run, const struct thread *thread, bool has_worked);
