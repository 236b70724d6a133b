/* Tells a test's runtime, for a hunt that was given no profile. */
#pragma once

/* The names of the built-in profiles to try, as profile_combine() takes them: host, and that of the runtime that
 * the failure's text or else the command shows. Either may be NULL. */
const char *profile_detect(const char *failure, const char *command);
