#include "daemon/fleet/pools/address.h"

#include <glib.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>
#include <stdbool.h>
#include <string.h>

static bool covers(X509 *certificate, const char *host)
{
    return X509_check_ip_asc(certificate, host, 0) == 1 ||
           X509_check_host(certificate, host, 0, 0, NULL) == 1;
}

/* The first name that is no wildcard, or NULL. Free with g_free(). */
static char *first_name(X509 *certificate)
{
    GENERAL_NAMES *names = X509_get_ext_d2i(certificate, NID_subject_alt_name, NULL, NULL);
    char *first = NULL;
    for (int i = 0; !first && i < sk_GENERAL_NAME_num(names); i++) {
        const GENERAL_NAME *name = sk_GENERAL_NAME_value(names, i);
        const char *text = name->type == GEN_DNS ? (const char *)ASN1_STRING_get0_data(name->d.dNSName) : "*";
        if (*text != '*')
            first = g_strndup(text, ASN1_STRING_length(name->d.dNSName));
    }
    GENERAL_NAMES_free(names);
    return first;
}

/* Free with g_free(). */
static char *certified_host(const char *pem, const char *const *candidates)
{
    BIO *input = BIO_new_mem_buf(pem, -1);
    X509 *certificate = PEM_read_bio_X509(input, NULL, NULL, NULL);
    char *host = NULL;
    for (const char *const *candidate = candidates; certificate && !host && *candidate; candidate++)
        host = covers(certificate, *candidate) ? g_strdup(*candidate) : NULL;
    if (certificate && !host)
        host = first_name(certificate);
    X509_free(certificate);
    BIO_free(input);
    return host ? host : g_strdup(candidates[0]);
}

char *address_from_this_machine(const char *url, const char *certificate)
{
    char *scheme = NULL, *bound = NULL;
    int port = -1;
    if (!g_uri_split_network(url, G_URI_FLAGS_NONE, &scheme, &bound, &port, NULL))
        return g_strdup(url);
    const char *direct = strcmp(bound, "0.0.0.0") == 0 ? "127.0.0.1"
                         : strcmp(bound, "::") == 0    ? "::1"
                                                       : bound;
    bool on_loopback = strcmp(direct, "127.0.0.1") == 0 || strcmp(direct, "::1") == 0;
    const char *candidates[] = {direct, on_loopback ? "localhost" : direct, g_get_host_name(), NULL};
    char *host = certificate ? certified_host(certificate, candidates) : g_strdup(direct);
    char *address = g_uri_join(G_URI_FLAGS_NONE, scheme, NULL, host, port, "", NULL, NULL);
    g_free(host);
    g_free(bound);
    g_free(scheme);
    return address;
}
