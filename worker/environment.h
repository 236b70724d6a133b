/* The environments of the commands that a worker runs. Free each with g_strfreev(). */
#pragma once

#include "base/error.h"
#include "base/json.h"

/* Ours, less heisen's own secrets, the way to its daemon, and the variables in secrets, which may be NULL. */
char **environment_inherited(const char *const *secrets);
/* Closes this process's environment, memory and descriptors to other processes of its user, which could
 * otherwise read them in /proc. It holds in forked copies, and ends when they start a program. */
void environment_seal(void);
/* Takes env, and drops what would point git at the caller's repository, as in a hook. */
char **environment_without_git(char **env);
/* Takes env, and applies settings: null unsets, and {checkout} and {inherited} are replaced in values. */
char **environment_apply(char **env, const json_t *settings, const char *checkout);
/* The text around each {inherited} in value, with {checkout} replaced. */
char **environment_split(const char *value, const char *checkout);
/* Fails unless settings can be applied. */
int environment_check(const json_t *settings, struct error *err);
