/* A map whose keys are strings from outside, which could be chosen to collide in a hash table. */
#pragma once

#include <glib.h>

/* Either destructor may be NULL. */
GTree *text_tree_new(GDestroyNotify free_key, GDestroyNotify free_value);
