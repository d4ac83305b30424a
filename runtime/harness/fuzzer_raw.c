/* Calls a libFuzzer harness natively on the contents of the file that KLEE_INPUT names. */
#include "fuzzer.h"

#include <stdio.h>
#include <stdlib.h>

static void fail(const char *path) {
  perror(path);
  exit(125);
}

int main(int argc, char **argv) {
  const char *path = getenv("KLEE_INPUT") ? getenv("KLEE_INPUT") : "KLEE_INPUT";
  LLVMFuzzerInitialize(&argc, &argv);
  FILE *file = fopen(path, "rb");
  if (!file || fseek(file, 0, SEEK_END) != 0) fail(path);
  size_t size = (size_t)ftell(file), gap = size == 0;
  rewind(file);
  uint8_t *block = malloc(gap + size);
  if (!block || fread(block + gap, 1, size, file) != size) fail(path);
  fclose(file);
  LLVMFuzzerTestOneInput(block + gap, size);
  free(block);
  return 0;
}
