/* Cargo judges by dates, so in a folder that checkouts share it takes another commit's programs as fresh. */
#pragma once

/* Takes env, for a command in folder. If env or Cargo's configuration files put Cargo's outputs outside the
 * checkout, it moves them to target/ inside. */
char **cargo_keep_outputs_in(char **env, const char *checkout, const char *folder);
