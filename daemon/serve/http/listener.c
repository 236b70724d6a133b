#include "daemon/serve/http/listener.h"

#include <arpa/inet.h>
#include <event2/bufferevent_ssl.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <string.h>
#include <unistd.h>

static int resolve(struct addrinfo **out, const char *address, struct error *err)
{
    const char *colon = strrchr(address, ':');
    if (!colon || colon == address || !g_ascii_string_to_unsigned(colon + 1, 10, 0, UINT16_MAX, NULL, NULL))
        return error_set(err, ERR_USAGE, "cannot listen on '%s': expected HOST:PORT", address);
    bool bracketed = address[0] == '[' && colon[-1] == ']';
    char *host = g_strndup(address + bracketed, colon - address - 2 * bracketed);
    int problem = getaddrinfo(host, colon + 1, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, out);
    g_free(host);
    return problem ? error_set(err, ERR_INPUT, "cannot listen on %s: %s", address, gai_strerror(problem)) : 0;
}

static bool is_loopback(const struct sockaddr *address)
{
    if (address->sa_family == AF_INET6)
        return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)address)->sin6_addr);
    return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> IN_CLASSA_NSHIFT ==
           IN_LOOPBACKNET;
}

static int load_tls(SSL_CTX **out, const char *certificate, const char *key, struct error *err)
{
    ERR_clear_error();
    SSL_CTX *tls = SSL_CTX_new(TLS_server_method());
    if (tls && SSL_CTX_set_min_proto_version(tls, TLS1_2_VERSION) &&
        SSL_CTX_use_certificate_chain_file(tls, certificate) &&
        SSL_CTX_use_PrivateKey_file(tls, key, SSL_FILETYPE_PEM) && SSL_CTX_check_private_key(tls)) {
        *out = tls;
        return 0;
    }
    SSL_CTX_free(tls);
    error_format(err, ERR_INPUT, "cannot use the certificate %s with the key %s: %s", certificate, key,
                 ERR_error_string(ERR_get_error(), (char[256]){0}));
    ERR_clear_error(); /* or the thread's next connection would take the rest for its own */
    return -1;
}

static int bind_socket(struct listener *listener, const struct addrinfo *where, const char *address,
                       struct error *err)
{
    struct sockaddr_storage bound;
    socklen_t size = sizeof bound;
    char port[NI_MAXSERV];
    int on = 1;
    int fd = socket(where->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) < 0 ||
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) < 0 ||
        bind(fd, where->ai_addr, where->ai_addrlen) < 0 || listen(fd, SOMAXCONN) < 0 ||
        getsockname(fd, (struct sockaddr *)&bound, &size) < 0 ||
        getnameinfo((struct sockaddr *)&bound, size, NULL, 0, port, sizeof port, NI_NUMERICSERV) != 0) {
        error_format_errno(err, "cannot listen on %s", address);
        if (fd >= 0)
            close(fd);
        return -1;
    }
    listener->fd = fd;
    listener->url = g_strdup_printf("%s://%.*s:%s", listener->tls ? "https" : "http",
                                    (int)(strrchr(address, ':') - address), address, port);
    return 0;
}

int listener_open(struct listener *out, const char *address, const struct config *config, struct error *err)
{
    struct addrinfo *where;
    if (resolve(&where, address, err) < 0)
        return -1;
    struct listener listener = {0};
    int rc = 0;
    if (config->tls.certificate)
        rc = load_tls(&listener.tls, config->tls.certificate, config->tls.key, err);
    else if (!is_loopback(where->ai_addr) && !config->behind_tls_proxy)
        rc = error_set(err, ERR_INPUT,
                       "%s is not a loopback address, and tokens would cross the network in the clear: "
                       "configure 'tls', or set 'behind_tls_proxy: true' if a proxy provides it",
                       address);
    if (rc == 0)
        rc = bind_socket(&listener, where, address, err);
    freeaddrinfo(where);
    if (rc == 0)
        *out = listener;
    else
        listener_clear(&listener);
    return rc;
}

int listener_renew_certificate(struct listener *listener, const struct config *config, struct error *err)
{
    SSL_CTX *renewed;
    if (!listener->tls || !config->tls.certificate)
        return 0;
    if (load_tls(&renewed, config->tls.certificate, config->tls.key, err) < 0)
        return -1;
    SSL_CTX_free(listener->tls); /* open connections hold references of their own */
    listener->tls = renewed;
    return 0;
}

void listener_clear(struct listener *listener)
{
    SSL_CTX_free(listener->tls);
    g_free(listener->url);
}

struct bufferevent *listener_bufferevent(const struct listener *listener, struct event_base *base)
{
    struct bufferevent *events =
        listener->tls ? bufferevent_openssl_socket_new(base, -1, SSL_new(listener->tls),
                                                       BUFFEREVENT_SSL_ACCEPTING, BEV_OPT_CLOSE_ON_FREE)
                      : bufferevent_socket_new(base, -1, 0);
    /* Given NULL, evhttp would serve the connection in plain text. */
    g_assert(events);
    if (listener->tls)
        bufferevent_openssl_set_allow_dirty_shutdown(events, 1);
    return events;
}
