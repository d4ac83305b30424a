/* The user and groups, which are the engine's own and cannot be changed. */
#include "support.h"

#define UNCHANGED_ID ((unsigned)-1)

static struct Identity *known;
static int other_group_count;

const struct Identity *identity(void) {
  if (!known) {
    size_t size = __klee_host_ids(NULL, 0);
    known = keep(size);
    __klee_host_ids((unsigned *)known, size);
    other_group_count = (size - sizeof *known) / sizeof(unsigned);
  }
  return known;
}

bool is_in_group(unsigned group) {
  bool is_member = group == identity()->group;
  for (int index = 0; index < other_group_count; index++)
    is_member |= group == known->other_groups[index];
  return is_member;
}

/* The identity, for a call that shows it to the program. */
static const struct Identity *shown(void) {
  __klee_hold_fixed("the user, who has no privileges");
  return identity();
}

long __klee_refuse(void) {
  shown();
  return -EPERM;
}

long __klee_sys_getuid(void) { return shown()->user; }

long __klee_sys_geteuid(void) { return shown()->user; }

long __klee_sys_getgid(void) { return shown()->group; }

long __klee_sys_getegid(void) { return shown()->group; }

long __klee_sys_getresuid(unsigned *real, unsigned *effective, unsigned *saved) {
  *real = *effective = *saved = shown()->user;
  return 0;
}

long __klee_sys_getresgid(unsigned *real, unsigned *effective, unsigned *saved) {
  *real = *effective = *saved = shown()->group;
  return 0;
}

long __klee_sys_getgroups(int room, unsigned *groups) {
  const unsigned *other_groups = shown()->other_groups;
  if (room == 0)
    return other_group_count;
  if (room < other_group_count)
    return -EINVAL;
  memcpy(groups, other_groups, other_group_count * sizeof *groups);
  return other_group_count;
}

static bool keeps(unsigned own, unsigned wanted) {
  return (wanted == own) | (wanted == UNCHANGED_ID);
}

static long set_ids(unsigned own, unsigned real, unsigned effective, unsigned saved) {
  return choose(keeps(own, real) & keeps(own, effective) & keeps(own, saved), 0, -EPERM);
}

long __klee_sys_setresuid(unsigned real, unsigned effective, unsigned saved) {
  return set_ids(shown()->user, real, effective, saved);
}

long __klee_sys_setresgid(unsigned real, unsigned effective, unsigned saved) {
  return set_ids(shown()->group, real, effective, saved);
}

long __klee_sys_setreuid(unsigned real, unsigned effective) {
  return __klee_sys_setresuid(real, effective, UNCHANGED_ID);
}

long __klee_sys_setregid(unsigned real, unsigned effective) {
  return __klee_sys_setresgid(real, effective, UNCHANGED_ID);
}

long __klee_sys_setuid(unsigned user) {
  return choose(user == UNCHANGED_ID, -EINVAL, __klee_sys_setreuid(user, user));
}


long __klee_sys_setgid(unsigned group) {
  return choose(group == UNCHANGED_ID, -EINVAL, __klee_sys_setregid(group, group));
}
