/* Counts the letters in its argument and its input. The shortest paths have no fault. */
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv) {
  char input[4];
  int letters = 0;
  for (char *next = argv[1]; *next; next++)
    if (*next >= 'a') letters++;
  for (int i = 0; i < 4; i++) {
    if (read(0, &input[i], 1) == 1 && input[i] >= 'a') letters++;
    if (i == 1 && letters == 0) return 0;
  }
  if (letters == 3) abort();
  return letters;
}
