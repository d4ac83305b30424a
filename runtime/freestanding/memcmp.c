/* The comparisons that a compiler calls by itself. Copying and filling are built into the engine.
 */
#include "libc/compare.h"
#include <string.h>

int memcmp(const void *left, const void *right, size_t count) {
  return compare(left, right, count, COMPARE_BYTES);
}

ALIAS(bcmp, memcmp);
ALIAS(__memcmpeq, memcmp);
