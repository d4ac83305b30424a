/* What the two ways of calling a libFuzzer harness share. It needs no header of a C library. */
#include <stddef.h>
#include <stdint.h>

void *malloc(size_t size);
void free(void *block);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

__attribute__((weak)) int LLVMFuzzerInitialize(int *argc, char ***argv) {
  (void)argc, (void)argv;
  return 0;
}
