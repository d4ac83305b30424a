/* musl's ioctl, for callers that leave arguments out. */
#include "optional_argument.h"

#pragma clang diagnostic ignored "-Wsign-compare"
#include <misc/ioctl.c>

#ifdef __i386__
ALIAS(__ioctl_time64, ioctl);
#endif
