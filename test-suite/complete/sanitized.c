/* Runs each piece that was offered on every input, under whichever sanitizers it is built with, and
 * prints `SOURCE PIECE INPUT KIND` for each run that has a fault.
 *
 * A child process runs one input after another, until a fault or a block that stays allocated makes
 * it unfit for the next. libFuzzer's rules are checked here, since a process of it for each input
 * would take too long. */
#include <fcntl.h>
#include <sanitizer/allocator_interface.h>
#include <sanitizer/asan_interface.h>
#include <sanitizer/lsan_interface.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define HAS_ASAN __has_feature(address_sanitizer)

/* No piece that ends takes a tenth as many edges. */
enum { MOST_STEPS = 50000, INPUTS = 256 };
static const size_t ALLOCATION_LIMIT = 2048u << 20;

typedef void Piece(uint8_t x, const uint8_t *data);
enum Entry { MAIN, HARNESS, ARGUMENT };

static struct Offer {
  const char *source;
  enum Entry entry;
  int number;
  Piece *piece;
} offered[1024], *current;
static size_t offers;

/* Counts the runs of all pieces, and outlives each child. */
static size_t *next_run;
static int results;
static long steps, live_blocks;

void offer(const char *source, enum Entry entry, int number, int needs_memory_sanitizer, Piece *piece) {
  if (HAS_ASAN || needs_memory_sanitizer) offered[offers++] = (struct Offer){source, entry, number, piece};
}

static void fault(const char *kind) {
  int length = strcspn(kind, " ");
  dprintf(results, "%s %d %zu %.*s\n", current->source, current->number, (*next_run - 1) % INPUTS, length, kind);
  _exit(0);
}

/* The text is `SUMMARY: SomeSanitizer: KIND ...`. */
void __sanitizer_report_error_summary(const char *text) {
  if (!strstr(text, "leaked")) fault(strchr(strchr(text, ' ') + 1, ' ') + 1);
}

void __sanitizer_cov_trace_pc(void) {
  if (++steps == MOST_STEPS) fault("endless-loop");
}

void __assert_fail(const char *condition, const char *file, unsigned line, const char *function) { fault("assertion"); }

void __wrap_exit(int status) { fault("exit"); }

#if HAS_ASAN
/* This comes before the report, which takes far longer than the run. */
void __asan_on_error(void) { fault(__asan_get_report_description()); }

static void count_allocation(const volatile void *block, size_t size) {
  live_blocks++;
  if (current && current->entry == HARNESS && size >= ALLOCATION_LIMIT) fault("allocation-limit");
}

static void count_release(const volatile void *block) { live_blocks--; }
#else
/* A program with a piece for MemorySanitizer may have another that calls these. */
void __asan_poison_memory_region(const volatile void *start, size_t size) {}
void __asan_unpoison_memory_region(const volatile void *start, size_t size) {}
#endif

static void run(uint8_t input) {
  size_t size = current->entry == ARGUMENT && input ? 2 : 1;
  /* A global, since the leak check does not look at the stack. */
  static uint8_t *data;
  data = calloc(size, 1);
  *data = input;
  steps = live_blocks = 0;
  current->piece(input, data);
  if (*data != input) fault("input-written");
#if HAS_ASAN
  if (live_blocks && __lsan_do_recoverable_leak_check()) fault("leak");
  if (live_blocks) _exit(0);
#endif
  free(data);
}

int main(void) {
  next_run = mmap(NULL, sizeof *next_run, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  results = dup(STDOUT_FILENO);
  dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
#if HAS_ASAN
  __sanitizer_install_malloc_and_free_hooks(count_allocation, count_release);
#endif
  while (*next_run < offers * INPUTS) {
    int status;
    if (fork() == 0) {
      while (*next_run < offers * INPUTS) {
        current = &offered[*next_run / INPUTS];
        run((*next_run)++ % INPUTS);
      }
      _exit(0);
    }
    if (wait(&status) < 0 || status != 0) {
      fprintf(stderr, "%s ends with status %#x\n", offered[(*next_run - 1) / INPUTS].source, status);
      _exit(1);
    }
  }
  _exit(0);
}
