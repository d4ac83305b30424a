// klee: --posix-runtime
// args: --sym-clock 3
// each-cflags: -m64 | -m32
// complete: yes
// stderr: inputs: 3 readings of the clock
// stderr: held fixed: later readings of the clock
// stderr: clock reading 1 = 2000000000.
// The clock can show any time, but never runs backwards, and a sleep takes at least its time.
#include <assert.h>
#include <klee/klee.h>
#include <stdlib.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

int main(void) {
  struct timespec second;
  struct timeval third;
  time_t first = time(NULL);
  clock_gettime(CLOCK_REALTIME, &second);
  // A sanitizer's allocator must not take a reading.
  char *block = malloc(100);
  usleep(1000);
  gettimeofday(&third, NULL);
  if (second.tv_sec < first || third.tv_sec < second.tv_sec || second.tv_nsec >= 1000000000)
    klee_abort();
  if (third.tv_sec == second.tv_sec && third.tv_usec <= second.tv_nsec / 1000)
    klee_abort();
  if (first == 2000000000 && third.tv_sec == first + 60 && second.tv_nsec == 7) {
    assert(time(NULL) < third.tv_sec); //~ assert
  }
  if (first == 86400 && second.tv_sec == first + 5)
    block[100] = 1; //~ ptr
  free(block);
}
