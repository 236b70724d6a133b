/* Platform names: OS-ARCH or OS-ARCH-FLAVOUR in lower case, such as linux-arm64-checked. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

struct platform {
    const char *os;   /* static */
    const char *arch; /* static */
    char flavour[32]; /* empty for none */
};

/* x86-64, x86, arm or arm64 for any usual spelling; NULL for anything else. */
const char *platform_arch(const char *spelling);
/* linux, windows, macos, android, ios or freebsd for any usual spelling; NULL for anything else. */
const char *platform_os(const char *spelling);
/* Calls take with each spelling that platform_arch() or platform_os() knows, in lower case. */
void platform_each_arch(void (*take)(void *data, const char *spelling), void *data);
void platform_each_os(void (*take)(void *data, const char *spelling), void *data);
/* A name without an OS means linux. */
int platform_parse(struct platform *out, const char *name, struct error *err);
/* Free with g_free(). */
char *platform_name(const struct platform *platform);
/* What this program was compiled for. */
struct platform platform_host(void);
/* A flavour is a way to build, so a worker that names none serves them all. */
bool platform_serves(const char *offered, const char *wanted);
