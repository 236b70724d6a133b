#include "worker/workspace/overlays.h"

#include <stdio.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/files/tree.h"
#include "worker/workspace/site.h"

struct overlays {
    struct runner *runner;
    char *folder;
    GArray *mounted; /* of struct overlay, in order */
};

struct overlays *overlays_new(struct runner *runner, const char *folder)
{
    struct overlays *overlays = g_new(struct overlays, 1);
    *overlays =
        (struct overlays){runner, g_strdup(folder), g_array_new(FALSE, FALSE, sizeof(struct overlay))};
    return overlays;
}

void overlays_free(struct overlays *overlays)
{
    g_array_unref(overlays->mounted);
    g_free(overlays->folder);
    g_free(overlays);
}

/* Whether a folder in an upper one is there only because something below it was written. */
static bool is_passage(const char *upper, const char *lower)
{
    static const char *const marks[] = {"trusted.overlay.opaque", "trusted.overlay.redirect",
                                        "user.overlay.opaque"};
    struct stat above, below;
    bool is_alike = lstat(upper, &above) == 0 && S_ISDIR(above.st_mode) && lstat(lower, &below) == 0 &&
                    above.st_mode == below.st_mode;
    for (size_t i = 0; is_alike && i < G_N_ELEMENTS(marks); i++)
        is_alike = lgetxattr(upper, marks[i], NULL, 0) < 0;
    return is_alike;
}

/* Whether upper holds anything but bytecode. With deletes, that is whether any could not be deleted. */
static bool has_leftovers(const char *upper, const char *lower, bool deletes)
{
    GDir *folder = g_dir_open(upper, 0, NULL);
    bool found = !folder;
    for (const char *name; !found && (name = g_dir_read_name(folder));) {
        if (strcmp(name, BYTECODE_FOLDER) == 0)
            continue;
        char *above = g_build_filename(upper, name, NULL), *below = g_build_filename(lower, name, NULL);
        struct error ignored;
        if (is_passage(above, below)) {
            found = has_leftovers(above, below, deletes);
            if (deletes)
                rmdir(above);
        } else {
            found = !deletes ||
                    (remove(above) < 0 && (tree_empty(above, NULL, &ignored) < 0 || rmdir(above) < 0));
        }
        g_free(below);
        g_free(above);
    }
    g_clear_pointer(&folder, g_dir_close);
    return found;
}

static int mount_one(struct overlays *overlays, const struct overlay *overlay, struct error *err)
{
    struct stat status;
    if (tree_empty(overlay->work, NULL, err) < 0 || tree_make(overlay->upper, err) < 0)
        return -1;
    /* The top of an overlay has the mode of its upper folder. */
    if (stat(overlay->target, &status) < 0 || chmod(overlay->upper, status.st_mode & ALLPERMS) < 0)
        return error_from_errno(err, "cannot prepare an overlay on %s", overlay->target);
    if (runner_mount(overlays->runner, overlay, err) < 0)
        return -1;
    g_array_append_vals(overlays->mounted, overlay, 1);
    return 0;
}

static int mount_clean(struct overlays *overlays, const struct overlay *overlay, struct error *err)
{
    if (has_leftovers(overlay->upper, overlay->target, true) && tree_empty(overlay->upper, NULL, err) < 0)
        return -1;
    return mount_one(overlays, overlay, err);
}

static void describe(struct overlay *overlay, const struct overlays *overlays, const char *target)
{
    char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA1, target, -1);
    *overlay = (struct overlay){0};
    g_strlcpy(overlay->target, target, PATH_MAX);
    g_snprintf(overlay->upper, PATH_MAX, "%s/%.16s.upper", overlays->folder, name);
    g_snprintf(overlay->work, PATH_MAX, "%s/%.16s.work", overlays->folder, name);
    g_free(name);
}

int overlays_add_lasting(struct overlays *overlays, const char *target, const char *kept, struct error *err)
{
    struct overlay overlay;
    describe(&overlay, overlays, target);
    g_strlcpy(overlay.upper, kept, PATH_MAX);
    return mount_one(overlays, &overlay, err);
}

int overlays_add(struct overlays *overlays, const char *target, const char *kept, struct error *err)
{
    struct overlay overlay;
    describe(&overlay, overlays, target);
    if (kept && g_file_test(kept, G_FILE_TEST_IS_DIR))
        g_strlcpy(overlay.base, kept, PATH_MAX);
    return mount_clean(overlays, &overlay, err);
}

/* An upper folder may not change while it is mounted. */
int overlays_reset(struct overlays *overlays, struct error *err)
{
    bool is_used = false;
    for (guint i = 0; i < overlays->mounted->len && !is_used; i++) {
        const struct overlay *overlay = &g_array_index(overlays->mounted, struct overlay, i);
        is_used = has_leftovers(overlay->upper, overlay->target, false);
    }
    if (!is_used)
        return 0;
    GArray *before = g_array_copy(overlays->mounted);
    overlays_unmount(overlays);
    int rc = 0;
    for (guint i = 0; i < before->len && rc == 0; i++)
        rc = mount_clean(overlays, &g_array_index(before, struct overlay, i), err);
    g_array_unref(before);
    return rc;
}

const char *overlays_last_upper(const struct overlays *overlays)
{
    return g_array_index(overlays->mounted, struct overlay, overlays->mounted->len - 1).upper;
}

void overlays_unmount(struct overlays *overlays)
{
    for (guint i = overlays->mounted->len; i > 0; i--) {
        struct overlay *overlay = &g_array_index(overlays->mounted, struct overlay, i - 1);
        struct error ignored;
        *overlay->upper = '\0';
        if (runner_mount(overlays->runner, overlay, &ignored) < 0)
            runner_close_sandbox(overlays->runner);
    }
    g_array_set_size(overlays->mounted, 0);
}

int overlays_forget(struct overlays *overlays, struct error *err)
{
    return tree_empty(overlays->folder, NULL, err);
}
