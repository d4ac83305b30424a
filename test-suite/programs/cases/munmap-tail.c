// errors: ptr
// complete: yes
// The second page of a mapping is given back; the first stays usable, and the second faults.
#include <klee/klee.h>
#include <sys/mman.h>

int main(void) {
  unsigned char record;
  klee_make_symbolic(&record, sizeof record, "record");
  char *log = mmap(0, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (log == MAP_FAILED || munmap(log + 4096, 4096))
    klee_abort();
  log[4095] = 1;
  if (record <= 64)
    log[record * 64] = 1;
  return 0;
}
