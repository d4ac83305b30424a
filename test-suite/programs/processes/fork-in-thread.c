// paths: 1
// complete: no
// A child has only the thread that forked, and ends with it.
#include <klee/klee.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

static void *start_child(void *unused) {
  int status;
  pid_t child = fork();
  if (child > 0 && (waitpid(child, &status, 0) != child || status != 0))
    klee_abort();
  return NULL;
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, start_child, NULL);
  return pthread_join(thread, NULL);
}
