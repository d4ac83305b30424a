/* Recursion over linked nodes: symbolic keys go into an AVL tree. Order and balance hold. */
#include <assert.h>
#include <klee/klee.h>
#include <stdlib.h>

#ifndef N
#define N 3
#endif
struct node {
  short key;
  int height;
  struct node *child[2];
};

static int height(const struct node *n) { return n ? n->height : 0; }

static void measure(struct node *n) {
  int left = height(n->child[0]), right = height(n->child[1]);
  n->height = 1 + (left > right ? left : right);
}

static struct node *lift(struct node *n, int side) {
  struct node *up = n->child[side];
  n->child[side] = up->child[!side];
  up->child[!side] = n;
  measure(n);
  measure(up);
  return up;
}

static struct node *balance(struct node *n, int side) {
  struct node *c = n->child[side];
  measure(n);
  if (height(c) - height(n->child[!side]) < 2) return n;
  if (height(c->child[!side]) > height(c->child[side])) n->child[side] = lift(c, !side);
  return lift(n, side);
}

static struct node *insert(struct node *n, short key) {
  if (!n) {
    n = malloc(sizeof *n);
    *n = (struct node){key, 1, {NULL, NULL}};
  } else if (key < n->key) {
    n->child[0] = insert(n->child[0], key);
    n = balance(n, 0);
  } else if (key > n->key) {
    n->child[1] = insert(n->child[1], key);
    n = balance(n, 1);
  }
  return n;
}

static int check_and_free(struct node *n, int low, int high) {
  if (!n) return 0;
  assert(low < n->key && n->key < high);
  int left = check_and_free(n->child[0], low, n->key);
  int right = check_and_free(n->child[1], n->key, high);
  assert(left - right <= 1 && right - left <= 1);
  free(n);
  return 1 + (left > right ? left : right);
}

int main(void) {
  short keys[N];
  klee_make_symbolic(keys, sizeof keys, "keys");
  struct node *root = insert(insert(insert(NULL, 100), 200), 300);
  for (int i = 0; i < N; i++) root = insert(root, keys[i]);
  check_and_free(root, -32769, 32768);
  return 0;
}
