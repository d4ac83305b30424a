/* All of libkleeRuntest as one file, to be compiled with a program and with its flags. */
#define _GNU_SOURCE

#include "../runtest/concrete.c"
#include "../runtest/inputs.c"
#include "../runtest/ktest.c"
#include "../runtest/memory.c"
#include "../runtest/posix_objects.c"
#include "../runtest/reports.c"
