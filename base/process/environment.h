/* The environments of the commands that heisen runs. Free each with g_strfreev(). */
#pragma once

/* Ours, less heisen's own secrets, the address of its daemon, and the variables in secrets, which may be NULL. */
char **environment_inherited(const char *const *secrets);
/* Only the variables that this program may need in order to start. */
char **environment_for_loader(void);
/* Closes this process's environment, memory and descriptors to other processes of its user, which could
 * otherwise read them in /proc. Its supervisors do the same; its commands do not. */
void environment_seal(void);
/* Takes env, and drops what would point git at the caller's repository, as in a hook. */
char **environment_without_git(char **env);
