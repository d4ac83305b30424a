/* Runs assembly on fixed registers. */
#include "hardware.h"

/* Runs `text` with a in rax, b in rdx and c in rcx. SAVE collects flags in rbx. */
#define RUN(text)                                                                                  \
  __asm__(text : "+a"(a), "+d"(b), "+c"(c), "+b"(out[3])::"cc", "rsi");                            \
  out[0] = a, out[1] = b, out[2] = c
#define SAVE(condition) "; set" #condition " %%sil; movzbl %%sil, %%esi; lea (%%rsi,%3,2), %3;"
#define RESULT_FLAGS SAVE(c) SAVE(z) SAVE(s) SAVE(p)
#define ALL_FLAGS RESULT_FLAGS SAVE(o) SAVE(be) SAVE(l) SAVE(g)
#define SET_FLAGS "cmp %2, %1;"
