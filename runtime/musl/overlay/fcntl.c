/* musl's fcntl, for callers that leave arguments out. */
#include "optional_argument.h"

#include <fcntl/fcntl.c>
