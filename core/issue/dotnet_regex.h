/* .NET's regular expressions, for PCRE2. */
#pragma once

/* The same expression in PCRE2's syntax. One that is malformed stays so. Free with g_free(). */
char *dotnet_regex_translate(const char *pattern);
