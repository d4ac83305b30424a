/* The calls that send a signal, and whom they reach. */
#include "signals.h"

#include <signal.h>

#include "threads/scheduler.h"

static bool is_target(const struct Process *process, int id) {
  if (process->state == REAPED)
    return false;
  if (id == -1)
    return process != own_process;
  return id > 0 ? process->id == id : process->group == (id ? -id : own_process->group);
}

static long signal_processes(int id, int number, int code, void *value) {
  bool is_found = false;
  for (const struct Process *process = &first_process; process; process = process->next)
    is_found |= fork_on(is_target(process, id));
  if (!is_found) {
    __klee_hold_fixed(NO_OTHER_PROCESS);
    return -ESRCH;
  }
  if ((number < 0) | (number > LAST_SIGNAL))
    return -EINVAL;
  if (number == 0)
    return 0;
  number = each_value(number);
  struct Sender sender = {code, own_process->id, 0, value};
  for (struct Process *process = &first_process; process; process = process->next)
    if (process != own_process && is_target(process, id))
      post_signal(process, number, sender);
  if (is_target(own_process, id))
    signal_thread(code == SI_TKILL ? own_signals() : NULL, number, sender);
  return 0;
}

long __klee_sys_kill(int id, int number) {
  /* The first parent is the first process of its name space, which ignores signals from inside. */
  if (id == KLEE_PARENT_ID)
    return choose((number < 0) | (number > LAST_SIGNAL), -EINVAL, 0);
  return signal_processes(id, number, SI_USER, NULL);
}

long __klee_sys_rt_sigqueueinfo(int id, int number, const void *information) {
  const siginfo_t *given = information;
  if (id <= 0)
    return -ESRCH;
  if (id == KLEE_PARENT_ID)
    return __klee_sys_kill(id, number);
  if (given->si_code != SI_QUEUE)
    __klee_unmodelled("queueing a signal with a code other than SI_QUEUE");
  return signal_processes(id, number, SI_QUEUE, given->si_ptr);
}

/* After exec the C library takes its thread to have the first process's id again. */
long __klee_sys_tkill(int thread, int number) {
  if (thread <= 0)
    return -EINVAL;
  return signal_processes(thread == KLEE_PROCESS_ID ? own_process->id : thread, number, SI_TKILL,
                          NULL);
}

long __klee_sys_tgkill(int process, int thread, int number) {
  if ((process <= 0) | (thread <= 0))
    return -EINVAL;
  if (__klee_has_threads())
    __klee_unmodelled("the ids of threads, so tgkill reaches its caller");
  return signal_processes(process == thread ? process : INT_MAX, number, SI_TKILL, NULL);
}

long __klee_signal_thread(struct thread_signals *thread, int number, int code, void *value) {
  if ((number < 0) | (number > LAST_SIGNAL))
    return -EINVAL;
  if (number != 0)
    signal_thread(thread ?: oldest_thread, each_value(number),
                  (struct Sender){code, own_process->id, 0, value});
  return 0;
}
