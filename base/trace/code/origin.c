#include "base/trace/code/origin.h"

#include <fnmatch.h>
#include <glib.h>
#include <string.h>

/* Each list is of globs, with a space after each. */
static const char loaders[] = "ld-*.so* ld.so* ";
static const char tools[] =
    "sh ash bash dash ksh zsh env nice nohup setsid stdbuf time timeout xargs git make gmake ninja cmake ctest "
    "go cargo rustc rustup rustdoc ccache sccache as ld ld.* *-as *-ld *-ld.* cc c++ cc1 cc1plus collect2 lto1 "
    "gcc g++ gcc-[0-9]* g++-[0-9]* *-gcc *-g++ *-gcc-[0-9]* *-g++-[0-9]* clang clang++ clang-[0-9]* "
    "gdb lldb strace qemu-* bwrap llvm-symbolizer* createdump ";
static const char support_libraries[] =
    "libc.so* libc-2.* libm.so* libdl.so* librt.so* libpthread* libgcc_s* libstdc++* libc++* libunwind* "
    "libstd-*.so lib[almt]san.so* libubsan.so* libclang_rt.* libfaketime* ";
static const char packages[] = "*/site-packages/* */node_modules/* */.venv/* */venv/* ";
static const char installations[] =
    "/usr/* /lib* /bin/* /sbin/* /opt/* /snap/* /nix/* */bin/python* */libpython* "
    "*/lib/python* */bin/node */bin/ruby */bin/perl */bin/java */jdk* */jvm/* "
    "*/dotnet/* */.dotnet/* ";
static const char library_sources[] =
    "/usr/include/* /usr/local/include/* /usr/lib/* */include/c++/* */lib/gcc/* */lib/clang/* /rustc/* /rust/deps/* "
    "/usr/src/rustc-* */library/std/* */library/core/* */library/alloc/* */library/test/* */registry/src/* "
    "/cargo/registry/* */pkg/mod/* *@v[0-9]* */vendor/* */third_party/* */googletest/* */catch2/* ";
static const char program_files[] =
    "/usr/lib* /usr/local/lib* /usr/share/* /lib* /etc/* /proc/* /sys/* /dev/*random */lib/python* */site-packages* "
    "*/node_modules* */jvm/* */hsperfdata_* */__pycache__* *.py *.so *.so.* *.class *.jar *.js *.[cm]js *.dll ";
static const char service_threads[] =
    "C[12]_Compiler* GC_Thread* G1_* VM_* Sweeper* Service_Thread Monitor_Deflati "
    "Signal_Dispatch Notification_Th Common-Cleaner Reference_Handl Finalizer "
    "JIT_* .NET_Tiered* .NET_Debug* .NET_EventPipe .NET_BGC .NET_Server_GC V8* ";

static bool matches(const char *globs, const char *text)
{
    char glob[32];
    for (const char *end; (end = strchr(globs, ' ')); globs = end + 1) {
        g_strlcpy(glob, globs, MIN((size_t)(end - globs) + 1, sizeof glob));
        if (fnmatch(glob, text, 0) == 0)
            return true;
    }
    return false;
}

enum origin origin_of_image(const char *path, const char *checkout)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    if (matches(loaders, name))
        return ORIGIN_LOADER;
    if (matches(support_libraries, name))
        return ORIGIN_TOOL;
    if (g_str_has_prefix(path, checkout) && path[strlen(checkout)] == '/')
        return matches(packages, path + strlen(checkout)) ? ORIGIN_INSTALLED : ORIGIN_OWN;
    if (matches(tools, name) || strstr(path, "/pkg/tool/"))
        return ORIGIN_TOOL;
    return matches(installations, path) ? ORIGIN_INSTALLED : ORIGIN_OWN;
}

bool origin_is_library_source(const char *path)
{
    return matches(library_sources, path);
}

bool origin_is_program_file(const char *path)
{
    return matches(program_files, path);
}

bool origin_is_service_thread(const char *name)
{
    return matches(service_threads, name);
}
