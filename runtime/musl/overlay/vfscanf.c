/* musl's vfscanf, except that %d and %i clamp as strtol does. `t` is its conversion letter. */
#include "intscan.h"

#define __intscan(stream, base, can_back_up, limit)                                                \
  __intscan(stream, base, can_back_up, t == 'd' || t == 'i' ? 1ULL << 63 : limit)
#include <stdio/vfscanf.c>
