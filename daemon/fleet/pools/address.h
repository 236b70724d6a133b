/* How a worker on the daemon's own machine reaches it. */
#pragma once

/* url is where the daemon listens. With TLS, the result has a host that the certificate, a PEM text, is valid
 * for. Free with g_free(). */
char *address_from_this_machine(const char *url, const char *certificate);
