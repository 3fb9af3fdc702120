// How a kernel's predicted time was worked out, as sums that a reader can check.
#ifndef FUSEC_RUNTIME_REPORT_WORKING_H
#define FUSEC_RUNTIME_REPORT_WORKING_H

#include "runtime/report/report.h"

void put_working(Text *out, const Target *target, const KernelReport *kernel);

#endif
