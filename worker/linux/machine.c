#include "worker/linux/machine.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/platform.h"

#define KILLS_FIELD "\noom_kill "

/* The two versions of control groups. The first has the memory controller if a machine has both. */
static const struct hierarchy {
    const char *marker; /* before the group's path in /proc/self/cgroup */
    const char *top, *limit_file, *kills_file;
} HIERARCHIES[] = {
    {":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.oom_control"},
    {"0::", "/sys/fs/cgroup", "memory.max", "memory.events"},
};

struct memory_usage {
    int64_t kills, limit_bytes;
};

/* The number after field in the file; -1 if there is none, as for a limit of "max". */
static int64_t read_number(const char *folder, const char *name, const char *field)
{
    char *path = g_build_filename(folder, name, NULL), *text = NULL;
    const char *found = g_file_get_contents(path, &text, NULL, NULL) ? strstr(text, field) : NULL;
    const char *digits = found ? found + strlen(field) : "";
    int64_t number = g_ascii_isdigit(*digits) ? g_ascii_strtoll(digits, NULL, 10) : -1;
    g_free(text);
    g_free(path);
    return number;
}

/* The nearest group counts kills, and any above it can set a limit. A container may see only the top. */
static void read_groups(struct memory_usage *memory, const struct hierarchy *hierarchy,
                        const char *membership)
{
    const char *group = strstr(membership, hierarchy->marker);
    if (!group)
        return;
    group += strlen(hierarchy->marker);
    char *folder = g_strdup_printf("%s%.*s", hierarchy->top, (int)strcspn(group, "\n"), group);
    for (; strlen(folder) >= strlen(hierarchy->top); *strrchr(folder, '/') = '\0') {
        int64_t limit_bytes = read_number(folder, hierarchy->limit_file, "");
        if (limit_bytes > 0)
            memory->limit_bytes = MIN(memory->limit_bytes, limit_bytes);
        if (memory->kills < 0)
            memory->kills = read_number(folder, hierarchy->kills_file, KILLS_FIELD);
    }
    g_free(folder);
}

static struct memory_usage read_memory(void)
{
    struct memory_usage memory = {-1, (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)};
    char *membership = NULL;
    if (g_file_get_contents("/proc/self/cgroup", &membership, NULL, NULL))
        for (size_t i = 0; i < G_N_ELEMENTS(HIERARCHIES); i++)
            read_groups(&memory, &HIERARCHIES[i], membership);
    g_free(membership);
    return memory;
}

int64_t machine_memory_kills(void)
{
    int64_t kills = read_memory().kills;
    return kills >= 0 ? kills : read_number("/proc", "vmstat", KILLS_FIELD);
}

int64_t machine_memory_limit_bytes(void)
{
    return read_memory().limit_bytes;
}

static bool is_arm(const char *arch)
{
    return g_str_has_prefix(arch, "arm");
}

/* qemu-user disguises uname(), but not this file, which Linux has had since 6.1. */
bool machine_is_emulated(void)
{
    char *text = NULL;
    const char *kernel = g_file_get_contents("/proc/sys/kernel/arch", &text, NULL, NULL)
                             ? platform_arch(g_strstrip(text))
                             : NULL;
    g_free(text);
    return kernel && is_arm(kernel) != is_arm(platform_host().arch);
}

void machine_boot_id(char *id, size_t size)
{
    char *text = NULL;
    g_strlcpy(
        id, g_file_get_contents("/proc/sys/kernel/random/boot_id", &text, NULL, NULL) ? g_strchomp(text) : "",
        size);
    g_free(text);
}

/* An abstract socket name is shared by exactly the processes that share ports, whoever owns them, and is
 * freed when its owner dies. Nothing listens on it. */
int machine_claim_slot_number(int *number, int *claim, struct error *err)
{
    *claim = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    for (*number = 0; *claim >= 0; ++*number) {
        struct sockaddr_un address = {AF_UNIX};
        int length = g_snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "heisen-slot-%d", *number);
        if (bind(*claim, (struct sockaddr *)&address,
                 offsetof(struct sockaddr_un, sun_path) + 1 + (socklen_t)length) == 0)
            return 0;
        if (errno != EADDRINUSE)
            break;
    }
    return error_from_errno(err, "cannot claim a slot number");
}
