/* Jobs and result files are usually named after what they ran on: "test (windows, x86)", "results-linux-arm64". */
#pragma once

/* OS-ARCH, or the arch alone; NULL if no arch is named. name, which may be NULL, is believed before job. Free
 * with g_free(). */
char *platform_hinted(const char *name, const char *job);
/* The runs of letters and digits in text, in lower case. Free with g_strfreev(). */
char **hint_words(const char *text);
