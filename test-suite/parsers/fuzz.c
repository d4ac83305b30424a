/* Lets libFuzzer drive a harness whose main and exit are renamed. Short inputs are padded with
 * zeros, so the fuzzer chooses among exactly the inputs that the engines do. */
#include <setjmp.h>
#include <stdint.h>
#include <string.h>

int harness_main(void);

static uint8_t input[N];
static jmp_buf finished;

void klee_make_symbolic(void *bytes, size_t size, const char *name) { memcpy(bytes, input, N); }

void harness_exit(int status) { _longjmp(finished, 1); }

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  memset(input, 0, N);
  memcpy(input, bytes, size < N ? size : N);
  if (!_setjmp(finished))
    harness_main();
  return 0;
}
