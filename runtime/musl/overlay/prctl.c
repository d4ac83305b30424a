/* musl's prctl, for callers that leave arguments out. */
#include "optional_argument.h"

#include <linux/prctl.c>
