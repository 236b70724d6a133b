/* URLs, read by the parser that will fetch them. Each result is NULL if there is none; free it with g_free(). */
#pragma once

/* "https://host:443", for an http or https URL with no user or password in it. */
char *url_origin(const char *url);
/* reference as seen from base. */
char *url_resolve(const char *base, const char *reference);
char *url_with_query_of(const char *url, const char *other);
/* Where a Link header's rel="next" leads from base. */
char *url_next_link(const char *base, const char *header);
