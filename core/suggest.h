#pragma once

/* The choice that word is most likely a slip for, or NULL if none is close. choices ends with NULL. */
const char *suggest_closest(const char *word, const char *const *choices);
