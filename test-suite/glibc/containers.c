/* Sorting, searching, tables, trees, queues and obstacks. */
#include "case.h"
#include <obstack.h>
#include <search.h>

#define obstack_chunk_alloc malloc
#define obstack_chunk_free free

/* Only the tens count, so the units show whether equal elements keep their order. */
static int by_tens(const void *left, const void *right) {
  return *(int *)left / 10 - *(int *)right / 10;
}
static int in_direction(const void *left, const void *right, void *sign) {
  return *(int *)sign * by_tens(left, right);
}

static void say_numbers(const int *numbers, size_t count) {
  while (count--)
    printf("%d,", *numbers++);
}

static void arrays(void) {
  int numbers[21], key = below(100);
  size_t count = below(20);
  for (size_t index = 0; index < count; index++)
    numbers[index] = below(100);
  CASE("lsearch", NUMBER(key), OFFSET(lfind(&key, numbers, &count, sizeof key, by_tens), numbers),
       OFFSET(lsearch(&key, numbers, &count, sizeof key, by_tens), numbers),
       say_numbers(numbers, count));
  CASE("qsort_r", qsort_r(numbers, count, sizeof key, in_direction, &(int){-1}),
       say_numbers(numbers, count));
  CASE("qsort", qsort(numbers, count, sizeof key, by_tens), say_numbers(numbers, count));
  key = below(100);
  CASE("bsearch", NUMBER(key), OFFSET(bsearch(&key, numbers, count, sizeof key, by_tens), numbers));
}

static void tables(void) {
  static char *keys[] = {"", "a", "b", "ab", "ba", "abc", "x", "y", "z", "zz"};
  struct hsearch_data data = {0};
  size_t size = below(10);
  begin("hsearch");
  NUMBER(size), NUMBER(hcreate(size)), NUMBER(hcreate(size)), NUMBER(hcreate_r(size, &data));
  for (long step = 0; step < 14; step++) {
    ENTRY item = {PICK(keys), (void *)step}, *found;
    ACTION action = below(3) ? ENTER : FIND;
    errno = 0;
    SAY("%s%d", item.key, action),
        NUMBER((found = hsearch(item, action)) ? (long)found->data : -errno);
    NUMBER(hsearch_r(item, action, &found, &data)), NUMBER(!found);
  }
  hdestroy(), hdestroy_r(&data);
  end();
}

static int by_address(const void *left, const void *right) {
  return (intptr_t)left - (intptr_t)right;
}
static void say_key(void *key) { printf("%d,", (int)(intptr_t)key); }

static void say_node(const void *node, VISIT visit, int depth) {
  if (visit == postorder || visit == leaf)
    printf("%d/%d/%d,", (int)*(intptr_t *)node, visit, depth);
}

static void trees(void) {
  void *root = NULL;
  begin("tsearch");
  for (int steps = below(60); steps; steps--) {
    void *key = (void *)(intptr_t)below(30);
    if (below(3))
      printf("+%d", (int)*(intptr_t *)tsearch(key, &root, by_address));
    else
      printf("-%d:%d", (int)(intptr_t)key,
             !tfind(key, &root, by_address) + !tdelete(key, &root, by_address));
  }
  putchar(' '), twalk(root, say_node), tdestroy(root, say_key);
  end();
}

static void queues(void) {
  struct link {
    struct link *next, *previous;
  } links[6];
  begin("insque");
  insque(links, NULL);
  for (size_t index = 1; index < COUNT(links); index++)
    insque(links + index, links + below(index));
  remque(links + between(1, 5));
  for (struct link *link = links; link; link = link->next)
    OFFSET(link, links), OFFSET(link->previous, links);
  end();
}

void _obstack_free(struct obstack *, void *);

static void *take_chunk(void *count, long size) { return ++*(int *)count, malloc(size); }
static void give_chunk(void *count, void *chunk) { --*(int *)count, free(chunk); }

static void obstacks(void) {
  struct obstack stack;
  int chunks = 0;
  begin("obstack");
  if (below(2))
    obstack_begin(&stack, ONE_OF(0, 64));
  else
    obstack_specify_allocation_with_arg(&stack, 100, 0, take_chunk, give_chunk, &chunks);
  char *mark = obstack_copy0(&stack, "mark", 4);
  for (int steps = below(12); steps; steps--) {
    obstack_grow(&stack, room(), below(90));
    SAY("%d %d %d", obstack_object_size(&stack), obstack_room(&stack), chunks);
    if (below(2))
      obstack_finish(&stack);
  }
  TEXT(mark), NUMBER(obstack_memory_used(&stack));
  obstack_free(&stack, mark), NUMBER(chunks), _obstack_free(&stack, NULL), NUMBER(chunks);
  end();
}

static void run(void) { REPEAT(40) arrays(), tables(), trees(), queues(), obstacks(); }
