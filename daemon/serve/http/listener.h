/* The socket that the daemon listens on, and its TLS. */
#pragma once

#include <event2/bufferevent.h>
#include <openssl/ssl.h>

#include "daemon/common/config/config.h"

struct listener {
    int fd;
    SSL_CTX *tls; /* or NULL */
    char *url;    /* with the port that was really bound */
};

/* address is HOST:PORT. Refuses to carry tokens in the clear beyond loopback, unless config says a proxy has
 * TLS. */
int listener_open(struct listener *out, const char *address, const struct config *config, struct error *err);
/* Reads the certificate and key again, for later connections. On failure the old ones stay. */
int listener_renew_certificate(struct listener *listener, const struct config *config, struct error *err);
/* Leaves fd to evhttp. */
void listener_clear(struct listener *listener);
/* For a connection that is about to be accepted. */
struct bufferevent *listener_bufferevent(const struct listener *listener, struct event_base *base);
