/* The parts of musl's threads that it writes in assembly or takes from the ELF loader. */
#include "libc/engine.h"
#include "pthread_impl.h"

/* The engine keeps thread-local variables, so the block holds the thread's descriptor alone. */
void *__copy_tls(unsigned char *block) { return block; }

int __clone(int (*entry)(void *), void *stack, int flags, void *argument, ...) {
  (void)entry, (void)stack, (void)flags, (void)argument;
  __klee_unsupported("starting a thread or a process");
}

void __reset_tls(void) { __klee_unsupported("a timer that notifies a thread"); }

int pthread_cancel(pthread_t thread) {
  (void)thread;
  __klee_unsupported("pthread_cancel");
}
