// each-clang: 13 | 19
// each-cflags: -O0 | -O2
// paths: 1
// complete: yes
// Every kind of constraint and modifier, in the idioms that libraries use.
#include <emmintrin.h>

#include "inputs/hardware.h"

#define VARIABLES uint64_t a = in->first[0], b = in->second[0], c = in->third[0]

static int jumps(uint64_t value) {
  __asm__ goto("" :: ::never);
  __asm__ goto("testb $1, %b0; jnz %l[odd]" ::"q"(value) : "cc" : odd);
  __asm__ goto("jmp %l0" :: ::even);
never:
  return 0;
odd:
  return 1;
even:
  return 2;
}

static void swap_pair(uint64_t *out, uint64_t low, uint64_t high) {
  char swapped;
  __asm__("lock cmpxchg16b %1"
          : "=@ccz"(swapped), "+m"(*(__int128 *)out), "+a"(low), "+d"(high)
          : "b"(7L), "c"(9L));
  out[2] = low + swapped, out[3] = high;
}

static void pass_through(const Operands *in, uint64_t *out) {
  __m128i vector = *(__m128i *)in->first;
  double real = (int)in->second[0];
  struct { uint64_t words[3]; } large = {{1, 2, in->third[0]}};
  __asm__("" : "+x"(vector), "+x"(real), "+r"(out));
  __asm__("# %0" : "+m,r"(large)::"memory");
  __asm__("" ::"r,m"(real), "g,g"(in));
  RESULT(vector);
  out[2] = (int)real, out[3] = large.words[2];
}

static void strings(const Operands *in, uint64_t *out) {
  char *to = (char *)out;
  const char *from = (const char *)in;
  size_t count = 5;
  __asm__ volatile("cld; rep movsb" : "+D"(to), "+S"(from), "+c"(count)::"memory");
  __asm__ volatile("movsl" : "+D"(to), "+S"(from)::"memory");
  count += 3;
  __asm__ volatile("rep; stosw" : "+D"(to), "+c"(count) : "a"(in->second[0]) : "memory");
  *to = *from;
}

#define OPERATIONS(X)                                                                              \
  X(tied, __asm__("add %2, %0" : "=r"(out[0]) : "0"(a), "g"(b)))                                   \
  X(named, __asm__("sub %[by], %[value]" : [value] "+rm"(a) : [by] "ri"(-5L)); *out = a)           \
  X(narrow, uint16_t word = a; __asm__("rorw $8, %w0" : "+r"(word)); *out = word)                  \
  X(either, __asm__("bsr %1, %0" : "=r"(out[0]) : "rm"(a | 1)))                                    \
  X(immediate, __asm__("rol %1, %0; add $%n1, %0" : "+r"(a) : "J"(13)); *out = a)                  \
  X(displacement, __asm__("mov %c2(%1), %0" : "=r"(*out) : "r"(in), "i"(8), "m"(*in)))             \
  X(address, __asm__("mov %a1, %0" : "=r"(*out) : "r"(in->second), "m"(*in)))                      \
  X(indexed, __asm__("movzbq (%1,%2), %0" : "=r"(*out) : "r"(a & 7), "r"(in), "m"(*in)))           \
  X(upper_half, __asm__("mov %H1, %0" : "=r"(*out) : "o"(*in)))                                    \
  X(byte_order, __asm__("movbe %1, %0" : "=r"(*out) : "m"(*in->first)))                            \
  X(memory, *out = a; __asm__("xorb %1, %0; incl %0" : "+m"(*out) : "q"((char)b)))                 \
  X(exchange, *out = a; __asm__("xchg %0, %1" : "+r"(b), "+m"(*out)); out[1] = b)                  \
  X(fetch_add, *out = a; __asm__("lock; xaddq %0, %1" : "+r"(b), "+m"(*out)); out[1] = b)          \
  X(swap, *out = a & 1;                                                                            \
    __asm__("lock\n\tcmpxchgl %k2, %1" : "=a"(out[1]), "+m"(*out) : "r"(c), "0"(b & ~0xFFFEUL)))   \
  X(pair, out[0] = a & 1, out[1] = 5; swap_pair(out, b & 1, 5))                                    \
  X(bit_string, __asm__("btsq %1, %0" : "+m"(out[2]) : "r"((long)(a & 255) - 128) : "memory"))     \
  X(flag_outputs, __asm__("cmp %3, %2" : "=@ccb"(out[0]), "=@ccge"(out[1]) : "r"(a), "r"(b)))      \
  X(wide_product, __asm__("mulq %3" : "=a"(out[0]), "=d"(out[1]) : "%0"(a), "rm"(b)))              \
  X(register_variable, register long r9 __asm__("r9") = a;                                         \
    __asm__("not %%r9d" : "+r"(r9)); *out = r9)                                                    \
  X(dialects, __asm__("{addq %1, %0|add %0, %1} /* ; */ # ;" : "+r"(a) : "r"(b)); *out = a)        \
  X(fences, __asm__("lock; orl $0, (%%rsp); mfence; rep; nop; prefetcht0 %0" ::"m"(*in)))          \
  X(client_request, __asm__("rolq $3, %%rdi; rolq $61, %%rdi; xchgq %%rbx, %%rbx" : "+d"(a));      \
    *out = a)                                                                                      \
  X(labels, *out = jumps(a))                                                                       \
  X(opaque, pass_through(in, out))                                                                 \
  X(repeated, strings(in, out))

CHECK(OPERATIONS, integer_word)
