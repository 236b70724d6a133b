/* Outside text in an issue. It stays text: it ends no code, starts no comment, mentions nobody, and has a bounded
 * size. Where it has to be broken for that, a zero-width space does it. Any bytes are accepted. */
#pragma once

#include <glib.h>

enum { MARKDOWN_MAX_SPAN_CHARS = 400, MARKDOWN_MAX_BLOCK_CHARS = 6000, MARKDOWN_MAX_TITLE_CHARS = 140 };

/* One line of inline code. */
void markdown_span(GString *out, const char *text);
/* A fenced block, at the start of a line. A long text loses its middle. language is the caller's own word. */
void markdown_block(GString *out, const char *language, const char *text);
/* A span that links to url, if that is a web address. url may be NULL. */
void markdown_link(GString *out, const char *text, const char *url);
/* Titles are not Markdown, but trackers still find references in them. Free with g_free(). */
char *markdown_title(const char *text);
