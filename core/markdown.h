/* Outside text inside Markdown. */
#pragma once

/* text as one code span, in which nothing mentions, links or formats. Free with g_free(). */
char *markdown_span(const char *text);
