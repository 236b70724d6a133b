/* What a log has shown so far of where and how its tests ran: arch, OS and stress settings. */
#pragma once

#include "core/signature/failure.h"
#include "core/signature/prefilter.h"

struct clue {
    const char *value; /* static, or NULL */
    unsigned doubt;    /* the index of the pattern that gave it */
};

struct log_environment {
    struct clue arch, os;
    int64_t searched;  /* the stream has been searched for clues up to here */
    json_t *variables; /* settings that last, by name */
    json_t *options;   /* settings of the latest command line, by name */
    json_t *sourced;   /* like options, for each of their other sources, such as a variable */
};

void log_environment_init(struct log_environment *known);
void log_environment_clear(struct log_environment *known);
/* Looks for the arch and the OS in what is new of text. */
void log_environment_search(struct log_environment *known, struct match *match, const struct rules *rules,
                            const struct text_span *text);
/* Takes the settings in a line, by a rule of that role. */
void log_environment_read_settings(struct log_environment *known, struct match *match,
                                   const struct rule *rule, const char *line);
void log_environment_describe(struct failure *failure, const struct log_environment *known);
/* Fills what was unknown when the failure happened: a report often ends with how to reproduce it. */
void log_environment_complete(struct failure *failure, const struct log_environment *known);
