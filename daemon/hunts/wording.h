/* A hunt's findings in words, for the terminal and for issues. Free each with g_free(). */
#pragma once

#include "daemon/hunts/view.h"

/* "11%", with more digits near 0 and 100. */
char *wording_percent(double share);
/* "11% (22 of 200; 7.4% to 16%)" or "0 of 300, so below 1.3%". */
char *wording_rate(const struct measured_rate *rate);
/* One sentence: the verdict of a hunt, or what it is doing. It quotes no log or
 * commit text. */
char *wording_verdict(const struct hunt_view *view);
/* The strings of an array, separated by spaces. */
char *wording_list(const json_t *strings);
/* What a blame rests on, as a list of lines that hold none of the user's text. Empty if there is no proof. */
json_t *wording_proof(const struct hunt_view *view);
/* The settings that a proof's runs had. */
char *wording_proof_stress(const struct hunt_proof *proof);
/* That a hunt was given these profiles, and why. */
char *wording_added_stress(const char *profiles);
