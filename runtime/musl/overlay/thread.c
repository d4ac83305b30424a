/* The parts of musl's threads that it writes in assembly or takes from the ELF loader. */
#include "libc/engine.h"
#include "pthread_impl.h"

/* The engine keeps thread-local variables, so the block holds the thread's descriptor alone. */
void *__copy_tls(unsigned char *block) { return block; }

void __reset_tls(void) { __klee_unsupported("a timer that notifies a thread"); }

/* The threads' own archive has the real one, unless --threads=false leaves that out. */
int pthread_cancel(pthread_t thread) {
  (void)thread;
  __klee_unsupported("pthread_cancel");
}
