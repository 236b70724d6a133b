/* A build, as the ways of keeping its runs apart see it. */
#pragma once

/* Python checks these files against their sources, and compiling them can take longer than the test. So they are the one
 * thing that a run may leave. */
#define BYTECODE_FOLDER "__pycache__"

/* Everything is borrowed. */
struct site {
    const char *checkout;
    const char *id;      /* differs for every build */
    const char *lineage; /* the same for builds that differ only in their commit */
};
