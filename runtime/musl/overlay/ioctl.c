/* musl's ioctl, for callers that leave arguments out. */
#include "optional_argument.h"

#pragma clang diagnostic ignored "-Wsign-compare"
#include <misc/ioctl.c>
