/* The strings that profile.h calls settings. */
#pragma once

#include <glib.h>

#include "core/profile/profile.h"

#define SETTING_BUILD "build:"
#define SETTING_HOST "host:"

/* What separates the items of the variable that setting names, or NULL if it holds no list. */
const char *setting_separator(const struct profile *profile, const char *setting);
/* The prefix under which the runtime wants this option merged with its like, or NULL. */
const char *setting_merge_prefix(const struct profile *profile, const char *setting);
/* Appends setting to settings, as several if it is a list, replacing whatever it overrides. */
void setting_add(json_t *settings, const struct profile *profile, const char *setting);
/* The length of the part that says what is set: up to the last '=' of a list's item, or else the first. */
size_t setting_name_length(const struct profile *profile, const char *setting);
/* The first character of text that is in stops and outside brackets, or its end. */
const char *setting_find_unbracketed(const char *text, const char *stops);
