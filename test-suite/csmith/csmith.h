/* Stands in for Csmith's own header: the same safe arithmetic, but no C library, and a checksum
   that driver.c keeps. */
#include <float.h>
#include <limits.h>
#include <stdint.h>

#include "driver.h"

#define STATIC static
#define FUNC_NAME(name) (safe_##name)
#define UNDEFINED(value) (value)
#define LOG_INDEX
#define LOG_EXEC
#define fabs __builtin_fabs
#define fabsf __builtin_fabsf
#include <csmith/safe_math.h>

#define main generated_main
#define printf(...) 0
#define crc32_gentab()
#define platform_main_begin()
#define platform_main_end(checksum, verbose)
#define transparent_crc(value, name, verbose) add_to_checksum(value)
