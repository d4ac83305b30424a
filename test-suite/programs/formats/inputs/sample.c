// Ten paths, two of them with a fault.
void klee_make_symbolic(void *address, unsigned long size, const char *name);
void *calloc(unsigned long count, unsigned long size);

int main(void) {
  unsigned char input[4];
  klee_make_symbolic(input, sizeof input, "input");
  char *block = calloc(4, 1);
  if (input[0] == 1) return block[4];
  int count = 0;
  for (int i = 1; i < 4; i++)
    if (input[i] > 100) count++;
  return count == 3 ? 6 / input[0] : count;
}
