/* What a request's headers say of its body. evhttp shows no header until the body is in memory, so the guard
 * reads these for itself. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* All zero to begin with. */
struct head {
    GString *line; /* the one that has not ended yet */
    size_t size;   /* so far */
    bool complete;
    bool started; /* its request line has ended */
    bool to_webhook, has_signature;
    bool chunked;                        /* the body's size is not known */
    uint64_t body_bytes;                 /* as declared */
    char *authorization, *cookie, *host; /* or NULL */
};

/* Takes the next bytes of a request whose head is not complete. */
void head_feed(struct head *head, const char *bytes, size_t size);
/* Leaves it ready for another request. */
void head_clear(struct head *head);
