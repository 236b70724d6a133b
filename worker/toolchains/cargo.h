/* Cargo compares file dates, so in an output folder that checkouts share, it would reuse another commit's programs. */
#pragma once

/* Takes env, for a command in folder. If env or Cargo's configuration files put Cargo's outputs outside the
 * checkout, it moves them to target/ inside. */
char **cargo_keep_outputs_in(char **env, const char *checkout, const char *folder);
