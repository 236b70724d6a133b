/* YAML as a tree that remembers its lines. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

enum node_kind { NODE_NULL, NODE_SCALAR, NODE_LIST, NODE_MAP };

struct node {
    enum node_kind kind;
    size_t line;
    char *text;          /* of a scalar */
    GPtrArray *children; /* of a list; or keys and values in turn, of a map */
};

/* An empty document gives a null node. Errors start with "NAME:LINE:". */
int tree_parse(struct node **out, const char *name, const char *text, size_t size, struct error *err);
void tree_free(void *tree);
