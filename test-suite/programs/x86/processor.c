// each-cflags: -O0 | -O2
// paths: 1
// complete: yes
// no-replay: the processor is the engine's own
// The processor has SSE4.2 and no AVX, and a loop that waits for its clock ends.
#include <cpuid.h>
#include <klee/klee.h>
#include <x86intrin.h>

static unsigned long long now(void) {
  unsigned low, high;
  __asm__ volatile("cpuid" ::: "rax", "rbx", "rcx", "rdx");
  __asm__ volatile(".byte 0x0f, 0x31" : "=a"(low), "=d"(high));
  return (unsigned long long)high << 32 | low;
}

__attribute__((target("default"))) static int version(void) { return 0; }
__attribute__((target("sse4.2"))) static int version(void) { return 42; }
__attribute__((target("avx2"))) static int version(void) { return 256; }

int main(void) {
  unsigned eax, ebx, ecx, edx;
  if (!__get_cpuid(0, &eax, &ebx, &ecx, &edx) || ebx != signature_INTEL_ebx ||
      ecx != signature_INTEL_ecx || edx != signature_INTEL_edx)
    klee_abort();
  if (!__get_cpuid(1, &eax, &ebx, &ecx, &edx) || !(edx & bit_SSE2) || !(ecx & bit_SSE4_2) ||
      ecx & (bit_AVX | bit_AES | bit_OSXSAVE))
    klee_abort();
  if (__get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx)) klee_abort();

  __builtin_cpu_init();
  if (!__builtin_cpu_is("nehalem") || !__builtin_cpu_is("corei7") || !__builtin_cpu_is("intel") ||
      !__builtin_cpu_supports("sse4.2") || !__builtin_cpu_supports("x86-64") ||
      !__builtin_cpu_supports("x86-64-v2") || __builtin_cpu_supports("avx") || version() != 42)
    klee_abort();

  unsigned long long start = now();
  while (__rdtsc() < start + 100000) {}
  if (__rdtscp(&eax) <= start + 100000) klee_abort();
}
