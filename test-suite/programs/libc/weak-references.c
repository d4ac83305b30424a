// paths: 1
// complete: yes
// A weak reference finds what the C library defines, as it does in a shared glibc.
#include <klee/klee.h>
#include <pthread.h>
#include <stdlib.h>

#pragma weak atoi
#pragma weak pthread_mutex_lock
__attribute__((weak)) int defined_nowhere(void);

int main(void) {
  if (!atoi || atoi("42") != 42 || !pthread_mutex_lock || defined_nowhere)
    klee_abort();
}
