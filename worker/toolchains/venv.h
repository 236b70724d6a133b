/* The user's Python environments, which builds install into and every commit would share. */
#pragma once

#include "base/error.h"

/* Adds the folders in which an installer that is started with env could write. program is a command's, or NULL. */
void venv_list_folders(GStrvBuilder *folders, char **env, const char *program);

/* For each virtual environment that env uses, unless it is in a private folder, this makes a stand-in in the checkout.
 * That has the same programs and sees the same packages, but takes what is installed. */
int venv_make_stand_ins(char **env, const char *checkout, char **private_folders, struct error *err);
int venv_drop_stand_ins(const char *checkout, struct error *err);
/* Takes env, and points it at the stand-ins that the checkout has. */
char **venv_use_stand_ins(char **env, const char *checkout);
