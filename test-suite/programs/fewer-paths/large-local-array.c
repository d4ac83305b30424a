// klee: --only-output-states-covering-new --debug-merge-first
// complete: yes
// paths: 1
// stderr-not: index over more than
// Induction over a loop that fills a large array is given up, and leaves the one path whole.
int main(void) {
  int count = 100000, pairs[2 * count + 2], sum = 0;
  for (int i = 0; i <= count; i++) {
    pairs[2 * i] = 0;
    pairs[2 * i + 1] = 1;
  }
  for (int i = 0; i <= 2 * count; i++) sum += pairs[i];
  return sum != count;
}
