/* tsearch and its kin. twalk shows the tree's shape, so it is glibc's: a red-black tree that splits
 * nodes on the way down, and is repaired from the bottom after a deletion. */
#include "libc/engine.h"
#include <search.h>
#include <stdlib.h>

/* No path of a tree that fits in memory is longer. */
enum { DEEPEST = 130 };

struct node {
  const void *key;
  struct node *children[2];
  bool is_red;
};

static bool is_red(const struct node *node) { return node && node->is_red; }

/* Puts the child on `side` in the place of the node. */
static void lift(struct node **link, bool side) {
  struct node *node = *link, *child = node->children[side];
  node->children[side] = child->children[!side];
  child->children[!side] = node;
  *link = child;
}

/* Makes the node red. If its parent is red too, the middle one of the three generations rises. */
static void redden(struct node **link, struct node **parent, struct node **grandparent) {
  struct node *node = *link;
  node->is_red = true;
  for (int side = 0; side < 2; side++)
    if (node->children[side])
      node->children[side]->is_red = false;
  if (!parent || !(*parent)->is_red)
    return;
  bool side = (*parent)->children[1] == node, upper_side = (*grandparent)->children[1] == *parent;
  if (side != upper_side)
    lift(parent, side);
  (*grandparent)->is_red = true;
  lift(grandparent, upper_side);
  (*grandparent)->is_red = false;
}

void *tsearch(const void *key, void **root, __compar_fn_t compare) {
  if (!root)
    return NULL;
  struct node **link = (struct node **)root, **parent = NULL, **grandparent = NULL;
  if (*link)
    (*link)->is_red = false;
  for (struct node *node; (node = *link);) {
    int order = compare(key, node->key);
    if (!order)
      return node;
    if (is_red(node->children[0]) && is_red(node->children[1]))
      redden(link, parent, grandparent);
    struct node **next = node->children + fork_on(order > 0);
    grandparent = parent, parent = link, link = next;
  }
  struct node *node = calloc(1, sizeof *node);
  if (node) {
    node->key = key;
    *link = node;
    redden(link, parent, grandparent);
  }
  return node;
}

void *tfind(const void *key, void *const *root, __compar_fn_t compare) {
  struct node *node = root ? *root : NULL;
  for (int order; node && (order = compare(key, node->key));)
    node = node->children[fork_on(order > 0)];
  return node;
}

/* The subtree at `path[depth]` has lost a black node. `path` holds the links from the root. */
static void repair(struct node **path[], int depth) {
  for (; depth && !is_red(*path[depth]); depth--) {
    struct node **link = path[depth - 1], *parent = *link;
    bool far = path[depth] == parent->children;
    if (parent->children[far]->is_red) {
      parent->children[far]->is_red = false;
      parent->is_red = true;
      lift(link, far);
      link = path[depth++] = (*link)->children + !far;
    }
    struct node *sibling = parent->children[far];
    if (is_red(sibling->children[0]) || is_red(sibling->children[1])) {
      if (is_red(sibling->children[far]))
        sibling->children[far]->is_red = false;
      else
        lift(parent->children + far, !far);
      lift(link, far);
      (*link)->is_red = parent->is_red;
      parent->is_red = false;
      return;
    }
    sibling->is_red = true;
  }
  if (*path[depth])
    (*path[depth])->is_red = false;
}

void *tdelete(const void *key, void **root, __compar_fn_t compare) {
  if (!root)
    return NULL;
  struct node **path[DEEPEST] = {(struct node **)root}, *node;
  int depth = 0;
  for (int order; (node = *path[depth]) && (order = compare(key, node->key));)
    path[++depth] = node->children + fork_on(order > 0);
  if (!node)
    return NULL;
  void *parent = depth ? *path[depth - 1] : node;
  if (node->children[0] && node->children[1]) {
    /* The next node gives up its key, and goes instead. */
    struct node *emptied = node;
    for (bool side = true; node->children[side]; side = false)
      node = *(path[++depth] = node->children + side);
    emptied->key = node->key;
  }
  *path[depth] = node->children[!node->children[0]];
  if (!node->is_red)
    repair(path, depth);
  free(node);
  return parent;
}

static void walk(const struct node *node, __action_fn_t visit, int depth) {
  if (!node)
    return;
  if (!node->children[0] && !node->children[1])
    return visit(node, leaf, depth);
  visit(node, preorder, depth);
  walk(node->children[0], visit, depth + 1);
  visit(node, postorder, depth);
  walk(node->children[1], visit, depth + 1);
  visit(node, endorder, depth);
}

void twalk(const void *root, __action_fn_t visit) {
  if (visit)
    walk(root, visit, 0);
}

void tdestroy(void *root, __free_fn_t release) {
  struct node *node = root;
  if (!node)
    return;
  tdestroy(node->children[0], release);
  tdestroy(node->children[1], release);
  release((void *)node->key);
  free(node);
}
