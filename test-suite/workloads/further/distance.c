/* Dynamic programming over symbolic values: the edit distance between two symbolic words.
   It is symmetric, and at most the number of positions in which they differ. */
#include <assert.h>
#include <klee/klee.h>

#ifndef N
#define N 3
#endif

static int min(int a, int b) { return a < b ? a : b; }

static int distance(const char *a, const char *b) {
  int cost[N + 1][N + 1];
  for (int i = 0; i <= N; i++) cost[i][0] = cost[0][i] = i;
  for (int i = 1; i <= N; i++)
    for (int j = 1; j <= N; j++) {
      if (a[i - 1] == b[j - 1]) cost[i][j] = cost[i - 1][j - 1];
      else cost[i][j] = 1 + min(cost[i - 1][j - 1], min(cost[i - 1][j], cost[i][j - 1]));
    }
  return cost[N][N];
}

int main(void) {
  char a[N], b[N];
  klee_make_symbolic(a, sizeof a, "a");
  klee_make_symbolic(b, sizeof b, "b");
  int d = distance(a, b), differing = 0;
  for (int i = 0; i < N; i++) differing += a[i] != b[i];
  assert(d <= differing);
  assert(d == distance(b, a));
  return 0;
}
