/* musl's vfscanf, except that integers are clamped as strtol and its kin do. `t` is its conversion
 * letter, and `size` its length modifier. */
#include "intscan.h"

#define LARGEST (size >= SIZE_L ? ULLONG_MAX : ULONG_MAX)
#define __intscan(stream, base, can_back_up, limit)                                                \
  __intscan(stream, base, can_back_up, t == 'd' || t == 'i' ? LARGEST / 2 + 1 : LARGEST)
#include <stdio/vfscanf.c>
