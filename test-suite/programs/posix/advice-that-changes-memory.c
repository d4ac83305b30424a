// paths: 1
// complete: no
// stderr: such as MADV_WIPEONFORK
// stderr: MADV_DONTNEED on a private copy of a file
// Advice that natively changes what the program or its child reads is counted.
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

int main(void) {
  int access = PROT_READ | PROT_WRITE;
  madvise(mmap(NULL, 4096, access, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 4096, MADV_WIPEONFORK);
  FILE *file = tmpfile();
  if (ftruncate(fileno(file), 4096) == 0)
    madvise(mmap(NULL, 4096, access, MAP_PRIVATE, fileno(file), 0), 4096, MADV_DONTNEED);
  return fclose(file);
}
