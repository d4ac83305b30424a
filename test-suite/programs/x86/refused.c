// cflags: -maes
// errors: exec
// paths: 1
// partial: 9
// complete: no
// stderr: unsupported inline assembly: "syscall": syscall is not modelled
// stderr: "mov %rsp, $0": output 0 depends on a register that the statement does not set
// stderr: "mul $1; setz %al": setz depends on a flag that is undefined there
// stderr: mov has an operand that is not modelled: %fs:0
// stderr: sqrtsd is not modelled
// stderr: .intel_syntax is not modelled
// stderr: "test $0, $0; jz 1f; hlt; 1: nop": hlt is not modelled
// stderr: unsupported intrinsic: llvm.x86.aesni.aesimc
// stderr: ldmxcsr with a mode other than the default
// What is not modelled ends only its own path, with a message that quotes it.
#include <klee/klee.h>
#include <wmmintrin.h>

int main(void) {
  long value = 0;
  double real = 2;
  switch (klee_range(0, 10, "case")) {
  case 0: __asm__("syscall"); break;
  case 1: __asm__("mov %%rsp, %0" : "=r"(value)); break;
  case 2: __asm__("mul %1; setz %%al" : "+a"(value) : "r"(3L) : "rdx"); break;
  case 3: __asm__("mov %%fs:0, %0" : "=r"(value)); break;
  case 4: __asm__("sqrtsd %0, %0" : "+x"(real)); break;
  case 5: __asm__(".intel_syntax noprefix; mov rax, 1; .att_syntax" : "=a"(value)); break;
  case 6: __asm__("test %0, %0; jz 1f; hlt; 1: nop" ::"r"(value)); break;
  case 7: return _mm_cvtsi128_si32(_mm_aesimc_si128(_mm_setzero_si128()));
  case 8: _MM_SET_ROUNDING_MODE(_MM_ROUND_UP); break;
  }
  return 0;
}
