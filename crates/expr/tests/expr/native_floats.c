/* Applies each operation listed in calls.h to operands from stdin. Every value takes 16 bytes. */

#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

/* math.h declares these only for GCC. */
__float128 fmodf128(__float128, __float128), fmaf128(__float128, __float128, __float128);
__float128 sqrtf128(__float128), rintf128(__float128), roundf128(__float128);
__float128 truncf128(__float128), floorf128(__float128), ceilf128(__float128);

#define RUN(rounds, operand_type, result_type, expression)                     \
  for (int done = 0; done < rounds; done++) {                                  \
    char operands[3][16], output[16] = {0};                                    \
    operand_type a, b, c;                                                      \
    if (fread(operands, sizeof operands, 1, stdin) != 1)                       \
      return 1;                                                                \
    memcpy(&a, operands[0], sizeof a);                                         \
    memcpy(&b, operands[1], sizeof b);                                         \
    memcpy(&c, operands[2], sizeof c);                                         \
    result_type result = (result_type)(expression);                            \
    memcpy(output, &result, sizeof result);                                    \
    fwrite(output, sizeof output, 1, stdout);                                  \
  }

int main(void) {
#include "calls.h"
  return 0;
}
