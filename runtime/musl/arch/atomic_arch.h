/* musl's atomic operations, as LLVM instructions in place of assembly. */

#define a_cas a_cas
static inline int a_cas(volatile int *word, int expected, int desired) {
  return __sync_val_compare_and_swap(word, expected, desired);
}

#define a_cas_p a_cas_p
static inline void *a_cas_p(volatile void *word, void *expected, void *desired) {
  return __sync_val_compare_and_swap((void *volatile *)word, expected, desired);
}

#define a_swap(word, value) __atomic_exchange_n((volatile int *)(word), value, __ATOMIC_SEQ_CST)
#define a_fetch_add(word, value) __sync_fetch_and_add((volatile int *)(word), value)
#define a_fetch_and(word, value) __sync_fetch_and_and((volatile int *)(word), value)
#define a_fetch_or(word, value) __sync_fetch_and_or((volatile int *)(word), value)
#define a_barrier() __sync_synchronize()
#define a_crash() __builtin_trap()
#define a_ctz_32(word) __builtin_ctz(word)
#define a_ctz_64(word) __builtin_ctzll(word)
#define a_clz_32(word) __builtin_clz(word)
#define a_clz_64(word) __builtin_clzll(word)
