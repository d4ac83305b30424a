/* For functions that pass on an argument whether or not the caller gave one. That is harmless on
 * real hardware, but the engine reports it, so here a missing argument reads as zero. */
#include "libc/engine.h"
#include <stdarg.h>

#ifdef __i386__
static inline bool has_argument(va_list list) { return __klee_readable_bytes(list, 1); }
#else
enum { INTEGER_REGISTER_BYTES = 48 };

/* The engine lays variadic arguments out to end with the registers, and with their object. */
static inline bool has_argument(va_list list) {
  return list->gp_offset < INTEGER_REGISTER_BYTES ||
         __klee_readable_bytes(list->overflow_arg_area, 1);
}
#endif

#undef va_arg
#define va_arg(list, type) (has_argument(list) ? __builtin_va_arg(list, type) : (type)0)
