/* Hunts as the terminal shows them. Each takes what the API gives. */
#pragma once

#include "base/json.h"

/* Its id, goal and platform. */
void print_hunt_heading(const json_t *shown);
/* The verdict, with its suspects, settings and caveats. */
void print_hunt_findings(const json_t *shown);
void print_rates(const json_t *rates);
/* All of that, what it cost, and the command that reproduces it. */
void print_hunt(const json_t *shown);
/* On one line of its own, so that it can be copied. Does nothing for NULL. */
void print_command(const char *command);
