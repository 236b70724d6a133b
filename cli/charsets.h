/* The C library's locale and character sets. */
#pragma once

/* Makes arguments and output UTF-8. Call it before any thread starts. */
void charsets_init(void);
