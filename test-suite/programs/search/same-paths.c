// paths: 24
// complete: yes
// each-klee: | --search=dfs | --jobs=2 | --jobs=16 | --jobs=auto --search=dfs | --search=bfs | --search=random-state | --search=random-path | --search=nurs:covnew | --search=nurs:md2u | --search=nurs:depth | --search=nurs:rp | --search=nurs:icnt | --search=nurs:cpicnt | --search=nurs:qc | --use-batching-search --batch-instructions=20 | --use-iterative-deepening-time-search
// Every searcher finds the same paths: one for each order of four values.
#include <klee/klee.h>

int main(void) {
  int values[4];
  klee_make_symbolic(values, sizeof values, "values");
  for (int i = 1; i < 4; i++)
    for (int j = i; j > 0 && values[j - 1] > values[j]; j--) {
      int swapped = values[j];
      values[j] = values[j - 1];
      values[j - 1] = swapped;
    }
  return 0;
}
