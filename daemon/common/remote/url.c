#include "daemon/common/remote/url.h"

#include <curl/curl.h>
#include <glib.h>
#include <string.h>

/* reference may be NULL. */
static char *part_of(const char *url, const char *reference, CURLUPart part, unsigned flags)
{
    CURLU *parts = curl_url();
    char *found = NULL;
    if (!curl_url_set(parts, CURLUPART_URL, url, 0) &&
        !(reference && curl_url_set(parts, CURLUPART_URL, reference, 0)))
        curl_url_get(parts, part, &found, flags);
    char *copy = g_strdup(found);
    curl_free(found);
    curl_url_cleanup(parts);
    return copy;
}

char *url_origin(const char *url)
{
    const char *scheme = g_uri_peek_scheme(url);
    char *host = part_of(url, NULL, CURLUPART_HOST, 0), *user = part_of(url, NULL, CURLUPART_USER, 0);
    char *port = part_of(url, NULL, CURLUPART_PORT, CURLU_DEFAULT_PORT);
    char *origin = NULL;
    if (scheme && host && port && !user && (strcmp(scheme, "http") == 0 || strcmp(scheme, "https") == 0)) {
        char *lower = g_ascii_strdown(host, -1);
        origin = g_strdup_printf("%s://%s:%s", scheme, lower, port);
        g_free(lower);
    }
    g_free(port);
    g_free(user);
    g_free(host);
    return origin;
}

char *url_resolve(const char *base, const char *reference)
{
    return part_of(base, reference, CURLUPART_URL, 0);
}

char *url_with_query_of(const char *url, const char *other)
{
    char *query = part_of(other, NULL, CURLUPART_QUERY, 0);
    char *joined = query ? g_strdup_printf("%.*s?%s", (int)strcspn(url, "?#"), url, query) : NULL;
    g_free(query);
    return joined;
}

char *url_next_link(const char *base, const char *header)
{
    GRegex *link = g_regex_new("<([^>]*)>[^<]*;\\s*rel=\"?next\\b", G_REGEX_CASELESS, 0, NULL);
    GMatchInfo *match;
    char *target = g_regex_match(link, header, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
    char *url = target ? url_resolve(base, target) : NULL;
    g_free(target);
    g_match_info_free(match);
    g_regex_unref(link);
    return url;
}
