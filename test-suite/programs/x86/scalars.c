// cflags: -msse4.2
// paths: 1
// complete: yes
// Checksums and carry chains give the processor's results.
#include <immintrin.h>

#include "inputs/hardware.h"

#define VARIABLES                                                                                  \
  uint64_t a = in->first[0], b = in->second[0], c = in->third[0]

#define OPERATIONS(X)                                                                              \
  X(crc32_u8, RESULT(_mm_crc32_u8(a, b)))                                                          \
  X(crc32_u16, RESULT(_mm_crc32_u16(a, b)))                                                        \
  X(crc32_u32, RESULT(_mm_crc32_u32(a, b)))                                                        \
  X(crc32_u64, RESULT(_mm_crc32_u64(a, b)))                                                        \
  X(addcarry_u32, out[1] = _addcarry_u32(c & 0x81, a, b, (unsigned *)out))                         \
  X(addcarry_u64, out[1] = _addcarry_u64(c & 0x81, a, b, (unsigned long long *)out))               \
  X(subborrow_u32, out[1] = _subborrow_u32(c & 0x81, a, b, (unsigned *)out))                       \
  X(subborrow_u64, out[1] = _subborrow_u64(c & 0x81, a, b, (unsigned long long *)out))             \
  X(carry_alone, out[1] = _addcarry_u64(c, a, ~a, (unsigned long long *)out))                      \
  X(borrow_alone, out[1] = _subborrow_u64(c, a, a, (unsigned long long *)out))

CHECK(OPERATIONS, integer_word)
