/* When the failure is known and there is no variant to choose, a build of the failing end would only show
 * what the user has said. The hunt then starts inside the range, where a hit also narrows it. */
#pragma once

#include "core/plan/inquiry.h"

enum scouting {
    SCOUTING_NONE, /* the failure must be reproduced at the failing end */
    SCOUTING_UNDER_WAY,
    SCOUTING_HIT,
};

enum scouting scouting_of(const struct inquiry *inquiry);
