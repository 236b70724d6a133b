/* heisen's marks in the body of an issue or a comment. Free each string with g_free(). */
#pragma once

#include <stdbool.h>

/* The line by which a cluster's issue is recognised. */
char *body_marker(const char *cluster_id);
/* The cluster that the body's first marker names, or NULL. */
char *body_marked_cluster(const char *body);
/* The line by which a comment of heisen's is recognised. key says what it tells. */
char *body_news_marker(const char *key);
bool body_is_news(const char *comment);
/* What follows "/heisen" on its line, if a comment that is not heisen's begins with that; or NULL. Nothing later counts,
 * so nothing that is quoted does. */
char *body_command(const char *comment);

/* body with section, which ends in a newline, as the part that heisen keeps up to date. The rest is kept byte for
 * byte, and lines that people wrote inside the part move to below it. written is the section as it was last put
 * there, or NULL if it never was. NULL if there is nothing to change, or if people removed the part. */
char *body_with_section(const char *body, const char *section, const char *written);

/* Markdown of heisen's without secrets; known is as in core/signature/redact.h. */
char *body_redact(const char *text, char *const *known);
/* The same for only the part of an issue's body that heisen wrote: from its marker to the end of its section. */
char *body_redact_own(const char *body, char *const *known);
