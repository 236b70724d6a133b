/* Reduces a block to fields, and the fields to a signature. */
#pragma once

#include "core/signature/block.h"
#include "core/signature/failure.h"
#include "core/signature/normalise.h"

struct reduction {
    const struct rule *rule;
    json_t *values; /* everything that the rule's patterns captured, normalised, by name */
    json_t *files;
    char *test;   /* as the block itself names it, or NULL */
    bool fatal;   /* the error ended the process */
    bool unnamed; /* the stack has no symbol of its own to go by */
};

/* False, with nothing to clear, if the block lacks something that the rule requires. */
bool reduce_block(struct reduction *out, struct match *match, const struct rules *rules,
                  const struct rule *rule, struct block *block);
void reduction_clear(struct reduction *reduction);
/* For a rule that makes no failure, and reads a block only to see whether it holds what is required. */
bool reduce_meets_requirements(struct window *window, int number, const struct rule *rule, int64_t floor);
/* Fills the failure's rule, kind, key, line, fields, files, infrastructure, fatal, any_test and weak. */
void reduce_to_signature(struct failure *failure, struct match *match, const struct rules *rules,
                         struct reduction *reduction, const struct test_name *test);
/* The test that the latest match names in its groups test and suite, or NULL. Free with g_free(). */
char *reduce_test_name(const struct match *match);
/* Adds the failure's parts. */
void reduce_parts(struct failure *failure, struct match *match, const struct rules *rules,
                  const struct reduction *reduction, const struct block *block);
/* Adds the message, which may be NULL, to the failure's readable line. */
void reduce_extend_title(struct failure *failure, const char *message);
