// paths: 1
// complete: yes
// Shifts, bit scans and jumps in inline assembly give the processor's results and flags.
#include "inputs/registers.h"

#define VARIABLES                                                                                  \
  uint64_t a = in->first[0], b = in->second[0], c = in->third[0]

#define OPERATIONS(X)                                                                              \
  X(shl, RUN(SET_FLAGS "shlq %b2, %0" RESULT_FLAGS))                                               \
  X(shr, RUN(SET_FLAGS "shrl %b2, %k0" RESULT_FLAGS))                                              \
  X(sar, RUN(SET_FLAGS "sarw %b2, %w0" RESULT_FLAGS))                                              \
  X(shift_bytes, RUN(SET_FLAGS "shlb %b2, %b0; shrb %b2, %h1" SAVE(z) SAVE(s) SAVE(p)))            \
  X(shl_once, RUN("sall %k0" ALL_FLAGS))                                                           \
  X(shr_once, RUN("shrb $1, %b0" ALL_FLAGS))                                                       \
  X(sar_once, RUN("sarq %0" ALL_FLAGS))                                                            \
  X(shift_by_nothing, RUN(SET_FLAGS "shl $64, %0" ALL_FLAGS))                                      \
  X(shld, RUN(SET_FLAGS "shldq %b2, %1, %0" RESULT_FLAGS))                                         \
  X(shrd, RUN("shrdl $7, %k1, %k0" RESULT_FLAGS))                                                  \
  X(rol, RUN(SET_FLAGS "rolb %b2, %b0" RESULT_FLAGS))                                              \
  X(ror, RUN(SET_FLAGS "rorq %b2, %0" RESULT_FLAGS))                                               \
  X(rol_once, RUN(SET_FLAGS "roll %k0" ALL_FLAGS))                                                 \
  X(ror_once, RUN(SET_FLAGS "rorw $1, %w0" ALL_FLAGS))                                             \
  X(rcl, RUN(SET_FLAGS "rclq %0" ALL_FLAGS))                                                       \
  X(rcr, RUN(SET_FLAGS "rcrb $1, %b0" ALL_FLAGS))                                                  \
  X(without_flags, RUN("shlx %2, %0, %0; sarx %k2, %k1, %k1; shrx %1, %2, %2"))                    \
  X(rorx, RUN("rorx $13, %k1, %k0"))                                                               \
  X(bsf, RUN("bsfq %1, %0" SAVE(z)))                                                               \
  X(bsr, RUN("bsrw %w1, %w0" SAVE(z)))                                                             \
  X(tzcnt, RUN("rep; bsf %k1, %k0" SAVE(z) SAVE(c)))                                               \
  X(lzcnt, RUN("lzcnt %w1, %w0" SAVE(z) SAVE(c)))                                                  \
  X(popcnt, RUN("popcnt %1, %0" ALL_FLAGS))                                                        \
  X(bt, RUN(SET_FLAGS "bt %k2, %k0" SAVE(c) SAVE(z)))                                              \
  X(bts_btr, RUN("bts %2, %0; btrw %w2, %w1" SAVE(c)))                                             \
  X(btc, RUN("btcq $45, %0" SAVE(c)))                                                              \
  X(crc32, RUN("crc32b %b1, %k0; crc32q %1, %2"))                                                  \
  X(forward_jump, RUN("bsf %w1, %w0; jnz 1f; mov $-1, %0; 1:"))                                    \
  X(either_way, RUN(SET_FLAGS "jl less%=; inc %0; jmp end%=; less%=: dec %0; end%=:" SAVE(z)))     \
  X(loop, RUN("and $3, %2; inc %2; clc; 1: adc %1, %0; dec %2; jnz 1b" SAVE(c)))

CHECK(OPERATIONS, integer_word)
