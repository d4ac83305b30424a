/* Observes the objects of the harness that nothing points to any more, such as a node that has been unlinked or the
 * bytes behind a cursor. The caller may still hold them. Part of function.c. */

struct watch {
  struct watch *earlier;
  const struct block *owner;
  const char *name;
  const volatile void *place;
  size_t size;
  _Bool is_pointer;
};

static struct watch *watches;

static struct block *block_starting_at(const volatile void *start) {
  struct block *block = blocks;
  while (block && block->start != (uintptr_t)start) block = block->earlier;
  return block;
}

/* Gives the object of the harness's that holds the place, if one does. */
static const struct block *watch(const volatile void *place, size_t size, const char *name, _Bool is_pointer) {
  const struct block *owner = block_starting_at((const char *)place - __klee_bytes_before((const void *)place));
  if (owner) {
    struct watch *made = __klee_malloc(sizeof *made);
    *made = (struct watch){watches, owner, name, place, size, is_pointer};
    watches = made;
  }
  return owner;
}

void klee_watch(const volatile void *place, size_t size, const char *name) { watch(place, size, name, 0); }

void klee_watch_pointer(const volatile void *place, const volatile void *object, _Bool is_given, const char *name) {
  if (side == ONLY) return;
  const struct block *owner = watch(place, sizeof(void *), name, 1);
  struct block *block = block_starting_at(object);
  if (block) block->is_given = is_given & (owner ? owner->is_given : 1);
}

void klee_observe_detached(void) {
  topic = DETACHED;
  /* The bytes of a structure include its padding. */
  may_be_output = 1;
  for (const struct watch *it = watches; it; it = it->earlier) {
    if (it->owner->is_observed || !it->owner->is_given || !__klee_bytes_from(it->owner->pointer)) continue;
    klee_name_t name = klee_part(klee_part(NULL, "what was "), it->name);
    if (!it->is_pointer)
      klee_observe_array(klee_part(name, ", byte "), it->place, it->size, 1, KLEE_BYTES);
    else if (locate(name, it->place) == IS_ELSEWHERE)
      klee_state_unchecked("new objects that only an unlinked one points to");
  }
  may_be_output = 0;
  topic = STATE;
}
