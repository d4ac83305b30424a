/* The process itself: its end, its limits, and the machine that it sees. */
#include "clock.h"
#include "file.h"

#include <linux/sysinfo.h>
#include <sys/resource.h>

#define MEMORY_BYTES (8ULL << 30)
/* Linux counts pages where a long cannot count the bytes. */
enum { MEMORY_UNIT = MEMORY_BYTES > ULONG_MAX ? PAGE_BYTES : 1, LOWEST_PRIORITY = 19 };

long __klee_sys_exit(int status) { _exit(status); }

long __klee_sys_exit_group(int status) { _exit(status); }

static bool is_self(int process) { return (process == 0) | (process == KLEE_PROCESS_ID); }

static int process_group = KLEE_PARENT_ID, session = KLEE_PARENT_ID;

static long fixed_id(int id) {
  __klee_hold_fixed("process ids");
  return id;
}

long __klee_sys_getpid(void) { return fixed_id(KLEE_PROCESS_ID); }
long __klee_sys_gettid(void) { return fixed_id(KLEE_PROCESS_ID); }
long __klee_sys_getppid(void) { return fixed_id(KLEE_PARENT_ID); }
long __klee_sys_getpgrp(void) { return fixed_id(process_group); }
long __klee_sys_getpgid(int process) { return fixed_id(is_self(process) ? process_group : -ESRCH); }
long __klee_sys_getsid(int process) { return fixed_id(is_self(process) ? session : -ESRCH); }

static void describe_machine(void) { __klee_hold_fixed("the machine's name, size and limits"); }

/* Whether a program can run into this limit by itself, which only that on descriptors shows. */
static bool is_unenforced(unsigned resource) {
  return (resource == RLIMIT_AS) | (resource == RLIMIT_CPU) | (resource == RLIMIT_DATA) |
         (resource == RLIMIT_FSIZE) | (resource == RLIMIT_NPROC) | (resource == RLIMIT_STACK) |
         (resource == RLIMIT_MEMLOCK) | (resource == RLIMIT_SIGPENDING);
}

long __klee_sys_setpgid(int process, int group) {
  if (!is_self(process))
    return -ESRCH;
  if ((session == KLEE_PROCESS_ID) | !(is_self(group) | (group == KLEE_PARENT_ID)))
    return choose(group < 0, -EINVAL, -EPERM);
  process_group = choose(is_self(group), KLEE_PROCESS_ID, group);
  return 0;
}

long __klee_sys_setsid(void) {
  if (process_group == KLEE_PROCESS_ID)
    return -EPERM;
  return session = process_group = KLEE_PROCESS_ID;
}

/* Limits are remembered, but only that on descriptors is enforced. */
static struct rlimit *limits(void) {
  static struct rlimit table[RLIM_NLIMITS];
  static bool is_filled;
  if (!is_filled) {
    memset(table, 0xff, sizeof table);
    table[RLIMIT_STACK].rlim_cur = 8 << 20;
    table[RLIMIT_CORE].rlim_cur = 0;
    table[RLIMIT_NOFILE] = (struct rlimit){DESCRIPTOR_LIMIT, 4 * DESCRIPTOR_LIMIT};
    is_filled = true;
  }
  return table;
}

long __klee_sys_prlimit64(int process, unsigned resource, const struct rlimit *limit,
                          struct rlimit *old) {
  if (!is_self(process))
    return -ESRCH;
  if (resource >= RLIM_NLIMITS)
    return -EINVAL;
  struct rlimit previous = limits()[resource];
  if (limit) {
    if (limit->rlim_cur > limit->rlim_max)
      return -EINVAL;
    if (limit->rlim_max > previous.rlim_max)
      return -EPERM;
    if (is_unenforced(resource) & (limit->rlim_cur != previous.rlim_cur))
      __klee_unmodelled("resource limits other than that on descriptors");
    limits()[resource] = *limit;
    descriptor_limit = limits()[RLIMIT_NOFILE].rlim_cur;
    if (resource == RLIMIT_STACK)
      __klee_set_stack_size(limit->rlim_cur < SIZE_MAX ? limit->rlim_cur : SIZE_MAX);
  }
  if (old) {
    describe_machine();
    *old = previous;
  }
  return 0;
}

long __klee_sys_getrlimit(unsigned resource, struct rlimit *limit) {
  return __klee_sys_prlimit64(0, resource, NULL, limit);
}

long __klee_sys_setrlimit(unsigned resource, const struct rlimit *limit) {
  return __klee_sys_prlimit64(0, resource, limit, NULL);
}

static int niceness;

long __klee_sys_getpriority(void) { return LOWEST_PRIORITY + 1 - niceness; }

long __klee_sys_setpriority(int kind, int process, int wanted) {
  if ((kind < PRIO_PROCESS) | (kind > PRIO_USER))
    return -EINVAL;
  if (!is_self(process))
    return -ESRCH;
  if (wanted < niceness)
    return -EACCES;
  niceness = smaller(wanted, LOWEST_PRIORITY);
  return 0;
}

long __klee_sys_sched_getaffinity(int process, unsigned size, unsigned long *processors) {
  if (!is_self(process))
    return -ESRCH;
  if (size < sizeof *processors)
    return -EINVAL;
  describe_machine();
  *processors = 1;
  return sizeof *processors;
}

long __klee_sys_uname(struct utsname *names) {
  describe_machine();
  return names ? __klee_host_system(names) : -EFAULT;
}

long __klee_sys_sysinfo(struct sysinfo *information) {
  describe_machine();
  *information = (struct sysinfo){.uptime = elapsed() / SECOND,
                                  .totalram = MEMORY_BYTES / MEMORY_UNIT,
                                  .freeram = MEMORY_BYTES / MEMORY_UNIT / 2,
                                  .procs = KLEE_PROCESS_ID,
                                  .mem_unit = MEMORY_UNIT};
  return 0;
}
