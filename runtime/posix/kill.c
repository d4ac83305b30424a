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

static long signal_by_thread_id(int process, int thread, int number) {
  if (thread == own_thread_id())
    return signal_processes(process == own_process->id ? process : INT_MAX, number, SI_TKILL, NULL);
  if (__klee_has_threads())
    __klee_unmodelled("a signal for another thread by its id");
  return signal_processes(process == thread ? process : INT_MAX, number, SI_TKILL, NULL);
}

/* The C library takes each of its threads to have the first process's id. */
long __klee_sys_tkill(int thread, int number) {
  if (thread <= 0)
    return -EINVAL;
  if (thread == KLEE_PROCESS_ID || thread == own_thread_id())
    return signal_by_thread_id(own_process->id, own_thread_id(), number);
  return signal_by_thread_id(thread, thread, number);
}

long __klee_sys_tgkill(int process, int thread, int number) {
  if ((process <= 0) | (thread <= 0))
    return -EINVAL;
  return signal_by_thread_id(process, thread, number);
}

long __klee_signal_thread(struct thread_signals *thread, int number, int code, void *value) {
  if ((number < 0) | (number > LAST_SIGNAL))
    return -EINVAL;
  if (number != 0)
    signal_thread(thread ?: oldest_thread, each_value(number),
                  (struct Sender){code, own_process->id, 0, value});
  return 0;
}
