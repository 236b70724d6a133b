/* What to do when a traced thread stops. The program must see nothing of it but a delay. */
#pragma once

#include "base/trace/run.h"

/* Takes what waitpid() gave for a thread that has stopped or ended. */
void stops_handle(struct run *run, pid_t id, int status);
/* For a process that is stopped at the start of a new program. */
void stops_begin_program(struct run *run, pid_t id);
