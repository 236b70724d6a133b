/* A sandbox is a supervisor that bubblewrap has given its own mounts. Its commands see this machine, with the same
 * user, processes, devices and network, except for the paths named here.
 *
 * The supervisor mounts overlays itself. That works with bubblewrap before 0.11, and replacing one takes a millisecond,
 * where a new sandbox would take twenty. */
#pragma once

#include <limits.h>
#include <stdbool.h>

#include "base/error.h"

/* Lists of real paths that exist. Each ends with NULL, and may be NULL. */
struct sandbox_spec {
    char **read_only;
    char **writable; /* in spite of being in a folder that is read-only */
    char **hidden;
};

/* What is written under target goes to upper instead. With no upper, it stands for removing the overlay at target. */
struct overlay {
    char target[PATH_MAX];
    char base
        [PATH_MAX]; /* the upper folder of an earlier overlay, whose changes this one starts from; or empty */
    char upper[PATH_MAX];
    char work[PATH_MAX]; /* an empty folder on upper's file system */
};

/* The file to run and its arguments, up to the sandboxed program. Only root can do without a user namespace. Free with
 * g_strfreev(). */
int sandbox_command(char ***out, const struct sandbox_spec *spec, bool has_user_namespace, struct error *err);

/* These are for the supervisor. This keeps its power to mount from its commands. Outside a sandbox it does nothing. */
bool sandbox_withhold_privileges(void);
/* For a command that is about to start. Sets errno. */
bool sandbox_confine_command(void);
/* Returns 0 or an errno. */
int sandbox_mount(const struct overlay *overlay);
