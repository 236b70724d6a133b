/* What a log has shown so far of where and how its tests ran: arch, OS and stress settings. */
#pragma once

#include "core/signature/failure.h"
#include "core/signature/sieve.h"

struct clue {
    const char *value; /* static, or NULL */
    unsigned doubt;    /* the index of the pattern that gave it */
};

struct circumstances {
    struct clue arch, os;
    int64_t searched;  /* the stream has been searched for clues up to here */
    json_t *variables; /* settings that last, by name */
    json_t *options;   /* settings of the latest command line, by name */
};

void circumstances_init(struct circumstances *known);
void circumstances_clear(struct circumstances *known);
/* Looks for the arch and the OS in what is new of text. */
void circumstances_search(struct circumstances *known, struct match *match, const struct rules *rules,
                          const struct stretch *text);
/* Takes the settings in a line, by a rule of that role. */
void circumstances_read_settings(struct circumstances *known, struct match *match, const struct rule *rule,
                                 const char *line);
void circumstances_describe(struct failure *failure, const struct circumstances *known);
/* Fills what was unknown when the failure happened: a report often ends with how to reproduce it. */
void circumstances_complete(struct failure *failure, const struct circumstances *known);
