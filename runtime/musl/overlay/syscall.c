/* musl's syscall, for callers that leave arguments out. */
#include "optional_argument.h"

#undef _BSD_SOURCE
#include <misc/syscall.c>
