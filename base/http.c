#include "base/http.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <string.h>

enum {
    DEFAULT_REPLY_BYTES = 16 << 20,
    MAX_HEADER_BYTES = 256 << 10,
    DEFAULT_SILENCE_S = 60,
    CONNECT_TIMEOUT_S = 20,
    CANCEL_CHECK_MS = 25,
};

static const char TOKEN_CHARACTERS[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "!#$%&'*+-.^_`|~";

struct transfer {
    const struct http_request *request;
    CURL *easy;
    struct curl_slist *request_headers;
    json_t *headers;
    GString *body;
    int64_t body_bytes;
    size_t header_bytes;
    struct error failure; /* why a callback ended the transfer; code 0 if none did */
    char detail[CURL_ERROR_SIZE];
};

static void free_connections(void *multi)
{
    curl_multi_cleanup(multi);
}

static CURLM *thread_connections(void)
{
    static GPrivate connections = G_PRIVATE_INIT(free_connections);
    if (!g_private_get(&connections))
        g_private_set(&connections, curl_multi_init());
    return g_private_get(&connections);
}

static int reply_status(const struct transfer *transfer)
{
    long status = 0;
    curl_easy_getinfo(transfer->easy, CURLINFO_RESPONSE_CODE, &status);
    return (int)status;
}

static size_t take_body(char *bytes, size_t one, size_t size, void *data)
{
    struct transfer *transfer = data;
    const struct http_request *request = transfer->request;
    FILE *sink = reply_status(transfer) / 100 == 2 ? request->sink : NULL;
    int64_t limit = sink ? INT64_MAX : DEFAULT_REPLY_BYTES;
    if (request->max_reply_bytes && sink == request->sink)
        limit = request->max_reply_bytes;

    transfer->body_bytes += (int64_t)size;
    if (transfer->body_bytes > limit)
        error_format(&transfer->failure, ERR_TOO_LARGE, "the reply is over %" G_GINT64_FORMAT " bytes",
                     limit);
    else if (!sink)
        g_string_append_len(transfer->body, bytes, (gssize)size);
    else if (fwrite(bytes, 1, size, sink) != size)
        error_format_errno(&transfer->failure, "cannot store the reply");
    return transfer->failure.code ? CURL_WRITEFUNC_ERROR : size;
}

static size_t take_header(char *bytes, size_t one, size_t size, void *data)
{
    struct transfer *transfer = data;
    transfer->header_bytes += size;
    if (transfer->header_bytes > MAX_HEADER_BYTES) {
        error_format(&transfer->failure, ERR_TOO_LARGE, "the reply has too many headers");
        return CURL_WRITEFUNC_ERROR;
    }
    char *line = g_utf8_make_valid(bytes, (gssize)size);
    char *colon = strchr(line, ':');
    if (g_str_has_prefix(line, "HTTP/")) {
        json_object_clear(transfer->headers); /* those of a proxy or an interim reply */
    } else if (colon) {
        char *name = g_ascii_strdown(line, colon - line);
        const char *earlier = json_get_text(transfer->headers, name, NULL);
        const char *value = g_strstrip(colon + 1);
        json_object_set_new(transfer->headers, name,
                            earlier ? json_sprintf("%s, %s", earlier, value) : json_string(value));
        g_free(name);
    }
    g_free(line);
    return size;
}

static bool is_loopback(const char *host)
{
    struct in_addr address;
    if (inet_pton(AF_INET, host, &address) == 1)
        return ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    return g_ascii_strcasecmp(host, "localhost") == 0 || strcmp(host, "[::1]") == 0;
}

/* The host alone is what messages name: the rest of a URL can hold secrets. Free it with curl_free(). */
static int parse_host(char **host, const char *url, struct error *err)
{
    CURLU *parts = curl_url();
    CURLUcode code = curl_url_set(parts, CURLUPART_URL, url, 0);
    if (!code)
        code = curl_url_get(parts, CURLUPART_HOST, host, 0);
    curl_url_cleanup(parts);
    if (code)
        return error_set(err, ERR_INPUT, "expected a URL such as https://host/path: %s",
                         curl_url_strerror(code));
    return 0;
}

static int set_headers(struct transfer *transfer, struct error *err)
{
    transfer->request_headers = curl_slist_append(NULL, "Expect:");
    for (const char *const *header = transfer->request->headers; header && *header; header++) {
        int name_length = (int)strspn(*header, TOKEN_CHARACTERS);
        if (!name_length || (*header)[name_length] != ':' || strpbrk(*header, "\r\n"))
            return error_set(err, ERR_INPUT, "the HTTP header '%.*s' is not one line of Name: value",
                             name_length, *header);
        transfer->request_headers = curl_slist_append(transfer->request_headers, *header);
    }
    curl_easy_setopt(transfer->easy, CURLOPT_HTTPHEADER, transfer->request_headers);
    return 0;
}

static int set_method(CURL *easy, const struct http_request *request, struct error *err)
{
    const char *method = request->method ? request->method : "GET";
    if (!*method || method[strspn(method, G_CSET_A_2_Z)])
        return error_set(err, ERR_INPUT, "an HTTP method is one word in capitals");
    if (strcmp(method, "HEAD") == 0) {
        curl_easy_setopt(easy, CURLOPT_NOBODY, 1L);
    } else if (request->body || strcmp(method, "GET") != 0) {
        curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body_size);
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, request->body ? request->body : "");
        curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, method);
    }
    return 0;
}

/* The portable archive's libcurl knows only where Debian keeps its authorities. NULL if they are there. */
static const char *foreign_ca_bundle(CURL *easy)
{
    static const char *const bundles[] = {"/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem",
                                          "/etc/ssl/cert.pem"};
    char *own = NULL;
    if (curl_easy_getinfo(easy, CURLINFO_CAINFO, &own) != CURLE_OK || !own ||
        g_file_test(own, G_FILE_TEST_EXISTS))
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(bundles); i++)
        if (g_file_test(bundles[i], G_FILE_TEST_EXISTS))
            return bundles[i];
    return NULL;
}

static void set_options(struct transfer *transfer, const char *host)
{
    const struct http_request *request = transfer->request;
    CURL *easy = transfer->easy;
    curl_easy_setopt(easy, CURLOPT_URL, request->url);
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "heisen/" HEISEN_VERSION);
    curl_easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "");
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L); /* a cancelled request does not wait for the resolver */
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(easy, CURLOPT_FRESH_CONNECT, (long)request->once);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_TIMEOUT_S);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, (long)MIN(request->timeout_s * 1000, INT_MAX));
    curl_easy_setopt(easy, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(easy, CURLOPT_LOW_SPEED_TIME,
                     request->silence_s > 0 ? (long)MAX(request->silence_s, 1) : DEFAULT_SILENCE_S);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, transfer->detail);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, take_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, take_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, transfer);
    const char *ca_file = request->ca_file ? request->ca_file : foreign_ca_bundle(easy);
    if (ca_file) {
        curl_easy_setopt(easy, CURLOPT_CAINFO, ca_file);
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    }
    if (is_loopback(host))
        curl_easy_setopt(easy, CURLOPT_PROXY, "");
}

static CURLcode perform(CURL *easy, const atomic_bool *cancel)
{
    CURLM *multi = thread_connections();
    CURLcode code = CURLE_ABORTED_BY_CALLBACK;
    curl_multi_add_handle(multi, easy);
    while (!(cancel && *cancel)) {
        int count;
        if (curl_multi_perform(multi, &count) != CURLM_OK) {
            code = CURLE_FAILED_INIT;
            break;
        }
        const CURLMsg *done = curl_multi_info_read(multi, &count);
        if (done) {
            code = done->data.result;
            break;
        }
        curl_multi_poll(multi, NULL, 0, CANCEL_CHECK_MS, NULL);
    }
    curl_multi_remove_handle(multi, easy);
    return code;
}

static int explain(const struct transfer *transfer, CURLcode code, const char *host, struct error *err)
{
    const char *detail = *transfer->detail ? transfer->detail : curl_easy_strerror(code);
    if (transfer->failure.code)
        return error_set(err, transfer->failure.code, "%s: %s", host, transfer->failure.message);
    switch (code) {
    case CURLE_ABORTED_BY_CALLBACK:
        return error_set(err, ERR_TRANSIENT, "the request to %s was cancelled", host);
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
        return error_set(err, ERR_INPUT, "cannot verify the certificate of %s: %s", host, detail);
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_URL_MALFORMAT:
        return error_set(err, ERR_INPUT, "cannot speak HTTP to %s: %s", host, detail);
    default:
        return error_set(err, ERR_TRANSIENT, "cannot reach %s: %s", host, detail);
    }
}

int http_send(struct http_reply *out, const struct http_request *request, struct error *err)
{
    /* Since 7.84, curl_easy_init() sets the library up safely from any thread. */
    struct transfer transfer = {request, curl_easy_init(), .headers = json_object(),
                                .body = g_string_new(NULL)};
    char *host = NULL;
    int rc = -1;
    if (parse_host(&host, request->url, err) < 0 || set_headers(&transfer, err) < 0 ||
        set_method(transfer.easy, request, err) < 0)
        goto done;
    set_options(&transfer, host);
    CURLcode code = perform(transfer.easy, request->cancel);
    if (code == CURLE_OK && request->sink && fflush(request->sink) != 0)
        error_format_errno(&transfer.failure, "cannot store the reply");
    if (code != CURLE_OK || transfer.failure.code) {
        explain(&transfer, code, host, err);
        goto done;
    }
    *out = (struct http_reply){reply_status(&transfer), json_incref(transfer.headers), transfer.body->str,
                               transfer.body->len};
    rc = 0;
done:
    g_string_free(transfer.body, rc < 0);
    json_decref(transfer.headers);
    curl_easy_cleanup(transfer.easy);
    curl_slist_free_all(transfer.request_headers);
    curl_free(host);
    return rc;
}

void http_reply_clear(struct http_reply *reply)
{
    json_decref(reply->headers);
    g_free(reply->body);
    *reply = (struct http_reply){0};
}

char *http_url(const char *base, const char *path, const json_t *query)
{
    GString *url = g_string_new(base);
    while (*path && g_str_has_suffix(url->str, "/"))
        g_string_truncate(url, url->len - 1);
    g_string_append(url, path);
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)query, name, value) {
        if (json_is_null(value))
            continue;
        char *text = json_plain_text(value);
        g_string_append_c(url, strchr(url->str, '?') ? '&' : '?');
        g_string_append_uri_escaped(url, name, NULL, FALSE);
        g_string_append_c(url, '=');
        g_string_append_uri_escaped(url, text, NULL, FALSE);
        g_free(text);
    }
    return g_string_free(url, FALSE);
}
