/* The process that stands between a runner and its commands. It adopts their orphans, so it knows at no cost
 * whether a command left anything behind, and it outlives a killed worker for long enough to clean up.
 *
 * It is forked from a program with threads and never execs, so it makes only async-signal-safe calls. The
 * two sides share a keeper_page, at the same address, and take turns: the runner fills in the command and
 * sends KEEPER_START; the keeper fills in the rest and sends a byte back. KEEPER_KILL ends a command early,
 * and closing the socket ends the keeper too. */
#pragma once

#include <stdint.h>

#include "base/protocol.h"
#include "worker/runner.h"

enum {
    KEEPER_START = 's',
    KEEPER_KILL = 'k',
    KEEPER_TEXT_BYTES = 4 << 20,
    KEEPER_HEAD_BYTES = PROTOCOL_MAX_OUTPUT_BYTES / 4,
    KEEPER_TAIL_BYTES =
        PROTOCOL_MAX_OUTPUT_BYTES - KEEPER_HEAD_BYTES - 64, /* room to say what was left out */
};

struct keeper_page {
    struct command command; /* points into text */
    struct outcome outcome;
    bool killed; /* on the runner's request */
    uint64_t output_bytes;
    char head[KEEPER_HEAD_BYTES];
    char tail[KEEPER_TAIL_BYTES]; /* a ring, which starts when head is full */
    _Alignas(char *) char text[KEEPER_TEXT_BYTES];
};

/* Call in a new child with every signal blocked. */
_Noreturn void keeper_main(struct keeper_page *page, int socket, uint32_t mark);
