// paths: 1
// complete: yes
// Arithmetic in inline assembly gives the processor's results and flags.
#include "inputs/registers.h"

// A function that calls no other keeps its variables where a push writes.
#define AVOID_RED_ZONE klee_is_replay

#define VARIABLES                                                                                  \
  uint64_t a = in->first[0], b = in->second[0], c = in->third[0]

#define OPERATIONS(X)                                                                              \
  X(add, RUN("addq %1, %0" ALL_FLAGS))                                                             \
  X(add_bytes, RUN("addb %h1, %b0" ALL_FLAGS))                                                     \
  X(adc, RUN(SET_FLAGS "adcl %k1, %k0" ALL_FLAGS))                                                 \
  X(sub, RUN("subw $-300, %w0" ALL_FLAGS))                                                         \
  X(sbb, RUN(SET_FLAGS "sbb %1, %0" ALL_FLAGS))                                                    \
  X(sbb_itself, RUN(SET_FLAGS "sbb %%esi, %%esi; mov %%rsi, %0" ALL_FLAGS))                        \
  X(cmp, RUN("cmpb %b1, %h0" ALL_FLAGS))                                                           \
  X(and_or_xor, RUN("andl %k1, %k0; orw %w2, %w1; xorb $0x81, %b2" ALL_FLAGS))                     \
  X(test, RUN("testq %1, %0" ALL_FLAGS))                                                           \
  X(inc, RUN(SET_FLAGS "incb %b0" ALL_FLAGS))                                                      \
  X(dec, RUN(SET_FLAGS "decl %k0" ALL_FLAGS))                                                      \
  X(neg_not, RUN("negq %0; notw %w1" ALL_FLAGS))                                                   \
  X(carry, RUN(SET_FLAGS "cmc; adc $0, %0; stc; adc $0, %1; clc; adc $0, %2"))                     \
  X(adx, RUN(SET_FLAGS "adcx %1, %0; adox %k1, %k2" ALL_FLAGS))                                    \
  X(mul, RUN("mulq %2" SAVE(c) SAVE(o)))                                                           \
  X(mul_bytes, RUN("mulb %b2" SAVE(c)))                                                            \
  X(imul, RUN("imull %k2" SAVE(o)))                                                                \
  X(imul_forms, RUN("imulw %w1, %w0; imul $-7, %1, %2" SAVE(o)))                                   \
  X(mulx, RUN("mulx %2, %0, %2"))                                                                  \
  X(div, RUN("shr $1, %k1; bts $31, %k2; divl %k2"))                                               \
  X(div_bytes, RUN("movzbl %b0, %k0; or $1, %2; divb %b2"))                                        \
  X(idiv, RUN("cwtd; shr $2, %w2; or $1, %2; idivw %w2"))                                          \
  X(idiv_wide, RUN("cqto; mov $-1000, %2; idivq %2"))                                              \
  X(xadd, RUN("xaddl %k1, %k0" ALL_FLAGS))                                                         \
  X(cmpxchg, RUN("and $1, %b0; and $1, %b1; cmpxchgb %b2, %b1" ALL_FLAGS))                         \
  X(cmov, RUN(SET_FLAGS "cmovl %1, %0; cmovael %k2, %k1; cmovnew %w0, %w2"))                       \
  X(extend, RUN("movsbq %b0, %0; movzwl %w1, %k1; movslq %k2, %2"))                                \
  X(extend_intel_names, RUN("movzx %h0, %k1; movsx %w2, %2; cbtw; cwtl; cltq"))                    \
  X(cltd, RUN("cltd"))                                                                             \
  X(lea, RUN("lea -8(%0,%1,4), %0; leal 3*4+1(,%k2,8), %k1"))                                      \
  X(xchg, RUN("xchgb %h0, %b0; xchg %k1, %k2"))                                                    \
  X(bswap, RUN("bswap %0; bswapl %k1"))                                                            \
  X(mov, RUN("movb %b1, %h0; movabs $0x123456789A, %1; movl $-1, %k2"))                            \
  X(push_pop, RUN("pushq %0; push %1; pop %0; popq %1"); AVOID_RED_ZONE())

CHECK(OPERATIONS, integer_word)
