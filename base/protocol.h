/* Limits that the daemon and its clients agree on. docs/worker-protocol.md describes the messages. */
#pragma once

enum {
    PROTOCOL_MAX_BODY_BYTES = 8 << 20,
    PROTOCOL_PART_BYTES = 4 << 20,         /* of a large file, before compression */
    PROTOCOL_MAX_OUTPUT_BYTES = 256 << 10, /* of one run: its start and its end */
    PROTOCOL_MAX_WAIT_MS = 30000,
    PROTOCOL_EXIT_UNTESTABLE = 125,
};
