#include "base/process/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/landlock.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Variables that tell the supervisor how it was started. Its commands have an environment of their own. */
#define IN_SANDBOX "HEISEN_IN_SANDBOX"
#define IN_USER_NAMESPACE "HEISEN_IN_USER_NAMESPACE"
#define HIDES_FILES "HEISEN_HIDES_FILES"

static void add_binds(GStrvBuilder *words, const char *option, char **paths)
{
    for (; paths && *paths; paths++)
        g_strv_builder_add_many(words, option, *paths, *paths, NULL);
}

int sandbox_command(char ***out, const struct sandbox_spec *spec, bool has_user_namespace, struct error *err)
{
    if (g_strcmp0(g_getenv("HEISEN_SANDBOX"), "off") == 0)
        return error_set(err, ERR_NOT_FOUND, "HEISEN_SANDBOX is off");
    char *program = g_find_program_in_path("bwrap");
    if (!program)
        return error_set(err, ERR_NOT_FOUND, "bubblewrap (bwrap) is not installed");
    GStrvBuilder *words = g_strv_builder_new();
    g_strv_builder_add_many(words, program, "bwrap", "--dev-bind", "/", "/", "--chdir", "/", "--setenv",
                            IN_SANDBOX, "1", NULL);
    if (has_user_namespace)
        g_strv_builder_add_many(words, "--unshare-user", "--cap-add", "ALL", "--setenv", IN_USER_NAMESPACE,
                                "1", NULL);
    if (spec->hidden && *spec->hidden)
        g_strv_builder_add_many(words, "--setenv", HIDES_FILES, "1", NULL);
    add_binds(words, "--ro-bind", spec->read_only);
    add_binds(words, "--bind", spec->writable);
    for (char **path = spec->hidden; path && *path; path++)
        if (g_file_test(*path, G_FILE_TEST_IS_DIR))
            g_strv_builder_add_many(words, "--tmpfs", *path, "--remount-ro", *path, NULL);
        else
            g_strv_builder_add_many(words, "--ro-bind", "/dev/null", *path, NULL);
    *out = g_strv_builder_end(words);
    g_strv_builder_unref(words);
    g_free(program);
    return 0;
}

/* The rules that each command takes on, or -1. */
static int ruleset = -1;

/* /proc/PID/root would show the files as another process sees them. A user namespace closes that way, and so does any
 * Landlock domain, even one that allows everything as this does. */
static bool make_ruleset(void)
{
    struct landlock_ruleset_attr handled = {.handled_access_fs = LANDLOCK_ACCESS_FS_REFER};
    struct landlock_path_beneath_attr everywhere = {LANDLOCK_ACCESS_FS_REFER, open("/", O_PATH | O_CLOEXEC)};
    ruleset = (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
    bool is_made = ruleset >= 0 &&
                   syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &everywhere, 0) == 0;
    close(everywhere.parent_fd);
    return is_made;
}

bool sandbox_confine_command(void)
{
    return ruleset < 0 || syscall(SYS_landlock_restrict_self, ruleset, 0) == 0;
}

/* Root's commands get whatever is in the bounding set. Each of these is a way round a mount that hides a file. */
static bool restrain_root(void)
{
    static const int powers[] = {CAP_SYS_ADMIN,  CAP_SYS_PTRACE, CAP_DAC_READ_SEARCH,
                                 CAP_SYS_MODULE, CAP_SYS_RAWIO,  CAP_PERFMON,
                                 CAP_BPF};
    for (size_t i = 0; i < G_N_ELEMENTS(powers); i++)
        if (prctl(PR_CAPBSET_READ, powers[i], 0, 0, 0) == 1 && prctl(PR_CAPBSET_DROP, powers[i], 0, 0, 0) < 0)
            return false;
    return g_getenv(IN_USER_NAMESPACE) || make_ruleset();
}

bool sandbox_withhold_privileges(void)
{
    if (!g_getenv(IN_SANDBOX))
        return true;
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
    if (syscall(SYS_capget, &header, sets) < 0)
        return false;
    /* This empties the ambient set too, which is all that another user's commands would get. */
    for (size_t i = 0; i < G_N_ELEMENTS(sets); i++)
        sets[i].inheritable = 0;
    return syscall(SYS_capset, &header, sets) == 0 &&
           (geteuid() != 0 || !g_getenv(HIDES_FILES) || restrain_root());
}

static void append_path(GString *options, const char *before, const char *path)
{
    g_string_append(options, before);
    for (; *path; path++) {
        if (strchr(",:\\", *path))
            g_string_append_c(options, '\\');
        g_string_append_c(options, *path);
    }
}

int sandbox_mount(const struct overlay *overlay)
{
    if (!g_getenv(IN_SANDBOX))
        return EPERM;
    if (!*overlay->upper)
        return umount2(overlay->target, MNT_DETACH) < 0 ? errno : 0;
    /* Without "volatile", each unmount would sync the whole disk. */
    GString *options = g_string_new("volatile,index=off,metacopy=off,");
    g_string_append(options, g_getenv(IN_USER_NAMESPACE) ? "userxattr" : "redirect_dir=on");
    append_path(options, ",lowerdir=", overlay->base);
    append_path(options, *overlay->base ? ":" : "", overlay->target);
    append_path(options, ",upperdir=", overlay->upper);
    append_path(options, ",workdir=", overlay->work);
    /* The kernel would silently cut longer options short. */
    int cause = options->len >= (size_t)getpagesize()                               ? ENAMETOOLONG
                : mount("overlay", overlay->target, "overlay", 0, options->str) < 0 ? errno
                                                                                    : 0;
    g_string_free(options, TRUE);
    return cause;
}
