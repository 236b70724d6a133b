/* The doctor's checks, each in the file of its name. */
#pragma once

#include "daemon/serve/doctor/examination.h"

/* Of the whole. */
examination_check doctor_check_configuration, doctor_check_fleet;
/* Of one project. */
examination_check doctor_check_repository, doctor_check_rules, doctor_check_workers, doctor_check_tracker,
    doctor_check_sources;
