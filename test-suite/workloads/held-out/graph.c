/* Comparisons between sums: Dijkstra's algorithm on a small graph with symbolic edge weights.
   No edge can shorten the distances it finds. */
#include <assert.h>
#include <klee/klee.h>
#include <stdint.h>

enum { NODES = 5, EDGES = 9, FAR = 1 << 20 };
static const struct {
  int from, to;
} edge[EDGES] = {{0, 1}, {0, 2}, {1, 2}, {2, 1}, {1, 3}, {1, 4}, {2, 3}, {2, 4}, {3, 4}};

static void shortest(const uint8_t *weight, int *distance) {
  char done[NODES] = {0};
  for (int v = 0; v < NODES; v++) distance[v] = FAR;
  distance[0] = 0;
  for (int round = 0; round < NODES; round++) {
    int nearest = -1;
    for (int v = 0; v < NODES; v++)
      if (!done[v] && (nearest < 0 || distance[v] < distance[nearest])) nearest = v;
    done[nearest] = 1;
    for (int e = 0; e < EDGES; e++) {
      if (edge[e].from != nearest || done[edge[e].to]) continue;
      int through = distance[nearest] + weight[e];
      if (through < distance[edge[e].to]) distance[edge[e].to] = through;
    }
  }
}

int main(void) {
  uint8_t weight[EDGES];
  int distance[NODES];
  klee_make_symbolic(weight, sizeof weight, "weight");
  shortest(weight, distance);
  for (int e = 0; e < EDGES; e++) assert(distance[edge[e].to] <= distance[edge[e].from] + weight[e]);
  return 0;
}
