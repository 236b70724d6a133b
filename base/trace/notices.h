/* A thread has only one tracer, so we must let go of it before a debugger, a crash dumper or LeakSanitizer attaches.
 * A seccomp filter makes the kernel tell us of such a call and wait for our answer, whether or not we trace the
 * caller. It also tells when a program sets what SIGTRAP does. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct notice {
    uint64_t id;
    pid_t caller;
    enum { NOTICE_ATTACH, NOTICE_TRAP_ACTION } kind;
    pid_t target;        /* of an attach; 0 if the caller's ids are not ours */
    bool is_default_now; /* for SIGTRAP */
};

/* Filters this process and all that it starts. Returns the descriptor on which notices come, or -1 with errno. */
int notices_install(void);
/* Only when the descriptor is readable. False if the caller has gone meanwhile. */
bool notices_receive(struct notice *out, int notices);
/* Lets the call go ahead. */
void notices_answer(int notices, uint64_t id);
