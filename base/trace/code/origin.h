/* Tells from a path whose code it is. Exploring spends its runs on the test's own. */
#pragma once

#include <stdbool.h>

enum origin {
    ORIGIN_OWN,
    ORIGIN_INSTALLED, /* a system's library or program, or a language's runtime */
    ORIGIN_LOADER,    /* the dynamic linker */
    ORIGIN_TOOL,      /* never held: shells, build tools, debuggers, and the C library and its like */
};

/* Of a program or a library. */
enum origin origin_of_image(const char *path, const char *checkout);
/* Whether a source file is a system header, or of a dependency or a standard library. */
bool origin_is_library_source(const char *path);
/* Whether a program opens such a file to load itself, and not to do its work. */
bool origin_is_program_file(const char *path);
/* Whether a thread of this name works for a runtime, as a compiler or a garbage collector does. */
bool origin_is_service_thread(const char *name);
