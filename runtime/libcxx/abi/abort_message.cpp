// Only libc++abi's own assertions pass arguments, and they are not compiled in.
#include "engine.h"
#include <abort_message.h>

void abort_message(const char *format, ...) { __klee_terminate(format, nullptr, nullptr); }
