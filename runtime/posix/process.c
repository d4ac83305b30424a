/* The process itself: its end, its limits, and the machine that it sees. */
#include "family.h"
#include "file.h"

#include <linux/sysinfo.h>
#include <sys/resource.h>

#include "threads/scheduler.h"

#define MEMORY_BYTES (8ULL << 30)
/* Linux counts pages where a long cannot count the bytes. */
enum { MEMORY_UNIT = MEMORY_BYTES > ULONG_MAX ? PAGE_BYTES : 1, LOWEST_PRIORITY = 19 };

long __klee_sys_exit(int status) { _exit(status); }

long __klee_sys_exit_group(int status) { _exit(status); }

struct Process first_process = {KLEE_PROCESS_ID, KLEE_PARENT_ID, KLEE_PARENT_ID, KLEE_PARENT_ID};
struct Process *own_process = &first_process;

struct Process *find_process(int id) {
  if (id == 0)
    return own_process;
  struct Process *process = &first_process;
  while (process && (process->state == REAPED || process->id != id))
    process = process->next;
  return process;
}

static bool is_self(int id) {
  const struct Process *process = find_process(id);
  if (process && process != own_process)
    __klee_unmodelled("the limits and the priority of another process");
  return process == own_process;
}

static long fixed_id(int id) {
  __klee_hold_fixed("process ids");
  return id;
}

int own_thread_id(void) {
  enum { BEYOND_PROCESSES = 1 << 21 };
  unsigned thread = __klee_thread_self();
  return thread == own_process->leader ? own_process->id : BEYOND_PROCESSES + (int)thread;
}

long __klee_sys_getpid(void) { return fixed_id(own_process->id); }
long __klee_sys_gettid(void) { return fixed_id(own_thread_id()); }
long __klee_sys_getppid(void) { return fixed_id(own_process->parent); }
long __klee_sys_getpgrp(void) { return fixed_id(own_process->group); }

long __klee_sys_getpgid(int id) {
  const struct Process *process = find_process(id);
  return fixed_id(process ? process->group : -ESRCH);
}

long __klee_sys_getsid(int id) {
  const struct Process *process = find_process(id);
  return fixed_id(process ? process->session : -ESRCH);
}

static void describe_machine(void) { __klee_hold_fixed("the machine's name, size and limits"); }

/* Whether a program can run into this limit by itself, which only that on descriptors shows. */
static bool is_unenforced(unsigned resource) {
  return (resource == RLIMIT_AS) | (resource == RLIMIT_CPU) | (resource == RLIMIT_DATA) |
         (resource == RLIMIT_FSIZE) | (resource == RLIMIT_NPROC) | (resource == RLIMIT_STACK) |
         (resource == RLIMIT_MEMLOCK) | (resource == RLIMIT_SIGPENDING);
}

static bool has_group(int session, int group) {
  bool is_found = (session == KLEE_PARENT_ID) & (group == KLEE_PARENT_ID);
  for (const struct Process *process = &first_process; process; process = process->next)
    is_found |=
        (process->state != REAPED) & (process->session == session) & (process->group == group);
  return is_found;
}

long __klee_sys_setpgid(int id, int group) {
  struct Process *process = find_process(id);
  if (group < 0)
    return -EINVAL;
  if (!process || (process != own_process && process->parent != own_process->id))
    return -ESRCH;
  if (process != own_process && process->has_executed)
    return -EACCES;
  group = choose(group == 0, process->id, group);
  if ((process->session == process->id) | (process->session != own_process->session) |
      ((group != process->id) & !has_group(process->session, group)))
    return -EPERM;
  process->group = group;
  return 0;
}

long __klee_sys_setsid(void) {
  if (has_group(own_process->session, own_process->id))
    return -EPERM;
  return own_process->session = own_process->group = own_process->id;
}

/* Limits are remembered, but only that on descriptors is enforced. */
static struct rlimit *limits(void) {
  static struct rlimit table[RLIM_NLIMITS] LASTING(limits);
  static bool is_filled LASTING(has_limits);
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

static int niceness LASTING(niceness);

bool has_changed_priority(void) { return niceness != 0; }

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
