// status: 3
// A handler of SIGSEGV may open the page and return, as a garbage collector's does. That is no bug.
#include <signal.h>
#include <stddef.h>
#include <sys/mman.h>

static char *page;

static void open_page(int number) { mprotect(page, 4096, PROT_READ | PROT_WRITE); }

int main(void) {
  page = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  signal(SIGSEGV, open_page);
  page[0] = 1;
}
