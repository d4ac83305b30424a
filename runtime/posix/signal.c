/* The signals of one process. A handler runs inside the call that lets it through. */
#include "signals.h"

#include <signal.h>

#include "musl/glibc/float_environment.h"
#include "threads/scheduler.h"

struct kernel_sigaction {
  void *handler;
  unsigned long flags;
  void *restorer;
  SignalSet mask;
};

enum { FIRST_REAL_TIME_SIGNAL = 32 };

#define SET_OF(number) (1ULL << ((number) - 1))
#define UNBLOCKABLE (SET_OF(SIGKILL) | SET_OF(SIGSTOP))
#define IGNORED (SET_OF(SIGCHLD) | SET_OF(SIGCONT) | SET_OF(SIGURG) | SET_OF(SIGWINCH))
#define STOPPING (SET_OF(SIGSTOP) | SET_OF(SIGTSTP) | SET_OF(SIGTTIN) | SET_OF(SIGTTOU))
#define CRASHES                                                                                    \
  (SET_OF(SIGSEGV) | SET_OF(SIGBUS) | SET_OF(SIGFPE) | SET_OF(SIGILL) | SET_OF(SIGTRAP) |          \
   SET_OF(SIGSYS))

static struct kernel_sigaction actions[LAST_SIGNAL + 1] LASTING(actions);
/* The pending signals, oldest first. */
static struct Signal *queued LASTING(queued);
/* The engine reads these two in this order. */
static struct {
  SignalSet blocked, pending;
} signals LASTING(signals);

/* The flag SS_AUTODISARM. */
enum { DISARMS = INT_MIN };

/* Handlers only seem to run on this stack: the engine's own never overflows into one. */
static _Thread_local stack_t alternate_stack = {.ss_flags = SS_DISABLE};
/* A variable in the frame that moved to the alternate stack. It dies with a jump out of there. */
static _Thread_local const char *alternate_frame;

static bool is_on_alternate_stack(void) {
  return alternate_frame && __klee_readable_bytes(alternate_frame, 1);
}

static void set_blocked(SignalSet mask) {
  __klee_locate_signal_mask(&signals.blocked);
  signals.blocked = mask & ~UNBLOCKABLE;
}

static void act_by_default(int number, bool is_from_other) {
  /* Nobody could continue a stopped process that is alone, so it goes on at once. */
  if (SET_OF(number) & STOPPING && has_forked())
    stop_process(number);
  if (SET_OF(number) & (IGNORED | STOPPING))
    return;
  /* A child that its parent kills has not crashed, whatever the signal. */
  if (!is_from_other || own_process == &first_process) {
    if (number == SIGABRT)
      klee_abort();
    if (SET_OF(number) & CRASHES)
      klee_report_error(__FILE__, __LINE__, "the program raised a fatal signal", "signal.err");
  }
  if (has_forked())
    end_process(number);
  _exit(128 + number);
}

/* The link to the oldest such signal from `link` on, or the end of the queue. */
static struct Signal **find_queued(struct Signal **link, int number) {
  while (*link && (*link)->number != number)
    link = &(*link)->next;
  return link;
}

static struct Sender dequeue(int number) {
  struct Signal **link = find_queued(&queued, number), signal = **link;
  __klee_free(*link);
  *link = signal.next;
  if (!*find_queued(link, number))
    signals.pending &= ~SET_OF(number);
  return signal.sender;
}

/* Takes the lowest signal of a set that has a pending one. */
static int take_pending(SignalSet set, siginfo_t *information) {
  int number = each_value(__builtin_ctzll(signals.pending & set) + 1);
  struct Sender sender = dequeue(number);
  memset(information, 0, sizeof *information);
  information->si_signo = number;
  information->si_code = sender.code;
  if (information->si_code == SI_TIMER) {
    information->si_ptr = sender.value;
  } else if (information->si_code != SI_KERNEL) {
    information->si_pid = sender.id;
    if (sender.code == SI_QUEUE)
      information->si_ptr = sender.value;
    else
      information->si_status = sender.status;
    information->si_uid = identity()->user;
  }
  return number;
}

static enum Wake deliver(void);

static enum Wake deliver_one(void) {
  siginfo_t information;
  int number = take_pending(~signals.blocked, &information);
  struct kernel_sigaction action = actions[number];
  if (action.handler == SIG_DFL)
    act_by_default(number, information.si_pid && information.si_pid != own_process->id);
  if (action.handler == SIG_DFL || action.handler == SIG_IGN)
    return WAKE_NO_HANDLER;

  SignalSet interrupted_mask = signals.blocked;
  set_blocked(signals.blocked | action.mask |
              choose_wide(action.flags & SA_NODEFER, 0, SET_OF(number)));
  if (action.flags & SA_RESETHAND)
    actions[number].handler = SIG_DFL;
  stack_t interrupted_stack = alternate_stack;
  char frame = 0;
  if (interrupted_stack.ss_flags & DISARMS)
    alternate_stack = (stack_t){.ss_flags = SS_DISABLE};
  else if (alternate_stack.ss_size && action.flags & SA_ONSTACK && !is_on_alternate_stack())
    alternate_frame = &frame;
  /* Linux stacks the handlers of all that it lets through, so the last one runs first. */
  deliver();
  /* A handler starts with the default floating-point environment, and its changes end with it. */
  struct float_environment interrupted_floats = exchange_floats((struct float_environment){0});
  if (action.flags & SA_SIGINFO) {
    ucontext_t context = {.uc_stack = interrupted_stack};
    *(SignalSet *)&context.uc_sigmask = interrupted_mask;
    ((void (*)(int, siginfo_t *, void *))action.handler)(number, &information, &context);
  } else {
    ((void (*)(int))action.handler)(number);
  }
  exchange_floats(interrupted_floats);
  signals.blocked = interrupted_mask;
  if (interrupted_stack.ss_flags & DISARMS)
    alternate_stack = interrupted_stack;
  if (alternate_frame == &frame)
    alternate_frame = NULL;
  if (__klee_interrupt_semaphore)
    __klee_interrupt_semaphore((action.flags & SA_RESTART) != 0);
  return action.flags & SA_RESTART ? WAKE_RESTART : WAKE_INTERRUPT;
}

static enum Wake deliver(void) {
  enum Wake wake = WAKE_NO_HANDLER;
  while (signals.pending & ~signals.blocked)
    wake = larger(wake, deliver_one());
  return wake;
}

static enum Wake send_to_running_thread(int number, struct Sender sender) {
  if (number >= FIRST_REAL_TIME_SIGNAL || !(signals.pending & SET_OF(number))) {
    /* No signal has the number 0. */
    struct Signal **end = find_queued(&queued, 0);
    *end = __klee_calloc(1, sizeof **end);
    **end = (struct Signal){number, sender, NULL};
  }
  signals.pending |= SET_OF(number);
  notify_threads();
  return deliver();
}

static bool is_ignored(int number) {
  const void *handler = actions[number].handler;
  return handler == SIG_IGN || (handler == SIG_DFL && SET_OF(number) & IGNORED);
}

enum Wake receive_signal(int number, struct Sender sender) {
  /* A parent that ignores its children is not told of them, even while the signal is blocked. */
  if (number == SIGCHLD && actions[number].handler == SIG_IGN && sender.code >= CLD_EXITED)
    return WAKE_NO_HANDLER;
  if (__klee_has_threads() && !is_ignored(number))
    __klee_unmodelled("which thread gets a signal, and each thread's own mask");
  return send_to_running_thread(number, sender);
}

enum Wake send_signal(int number, int code) {
  return receive_signal(number, (struct Sender){code, own_process->id, 0});
}

void forget_pending_signals(void) {
  /* The list is not freed, since a child of vfork shares it with its parent. */
  queued = NULL;
  signals.pending = 0;
}

SignalSet ignored_signals(void) {
  SignalSet set = 0;
  for (int number = 1; number <= LAST_SIGNAL; number++)
    if (actions[number].handler == SIG_IGN)
      set |= SET_OF(number);
  return set;
}

SignalSet blocked_signals(void) { return signals.blocked; }

void forget_handlers(void) {
  for (int number = 1; number <= LAST_SIGNAL; number++)
    if (actions[number].handler != SIG_DFL)
      actions[number] =
          (struct kernel_sigaction){actions[number].handler == SIG_IGN ? SIG_IGN : SIG_DFL};
  own_process->discards_children = actions[SIGCHLD].handler == SIG_IGN;
  own_process->ignores_stops = false;
}

/* The program survives `abort` only if its handler does not return. */
static void abort_with_handler(void) {
  set_blocked(signals.blocked & ~SET_OF(SIGABRT));
  send_to_running_thread(SIGABRT, (struct Sender){SI_TKILL, own_process->id, 0});
  klee_abort();
}

enum Wake swap_mask(SignalSet mask, SignalSet *old) {
  if (old)
    *old = signals.blocked;
  set_blocked(mask);
  return deliver();
}

long __klee_sys_rt_sigaction(int number, const struct kernel_sigaction *action,
                             struct kernel_sigaction *old) {
  if ((number < 1) | (number > LAST_SIGNAL) |
      ((action != NULL) & ((number == SIGKILL) | (number == SIGSTOP))))
    return -EINVAL;
  number = each_value(number);
  struct kernel_sigaction previous = actions[number];
  if (action) {
    if (action->handler != SIG_DFL && action->handler != SIG_IGN) {
      __klee_leave_unchecked("signals from outside");
      if (number == SIGABRT)
        __klee_on_abort(abort_with_handler);
    }
    actions[number] = *action;
    actions[number].mask &= ~UNBLOCKABLE;
    if (action->handler != SIG_IGN && action->handler != SIG_DFL)
      __klee_expect_signal(number);
    if (number == SIGCHLD) {
      own_process->discards_children = action->handler == SIG_IGN || action->flags & SA_NOCLDWAIT;
      own_process->ignores_stops = action->flags & SA_NOCLDSTOP;
    }
    while (signals.pending & SET_OF(number) && is_ignored(number))
      dequeue(number);
  }
  if (old)
    *old = previous;
  return 0;
}

long __klee_sys_rt_sigprocmask(int how, const SignalSet *set, SignalSet *old) {
  SignalSet mask = signals.blocked;
  if (set) {
    if ((how != SIG_BLOCK) & (how != SIG_UNBLOCK) & (how != SIG_SETMASK))
      return -EINVAL;
    mask = choose_wide(how == SIG_BLOCK, mask | *set,
                       choose_wide(how == SIG_UNBLOCK, mask & ~*set, *set));
  }
  swap_mask(mask, old);
  return 0;
}

long __klee_sys_rt_sigpending(SignalSet *set) {
  *set = signals.pending;
  return 0;
}

long __klee_sys_rt_sigsuspend(const SignalSet *mask) {
  SignalSet old;
  enum Wake wake = swap_mask(*mask, &old);
  while (wake == WAKE_NO_HANDLER)
    wake = wait_until(NEVER, AWAIT_OUTSIDE);
  swap_mask(old, NULL);
  return -EINTR;
}

long __klee_sys_rt_sigtimedwait(const SignalSet *set, void *information,
                                const struct timespec *span) {
  Time deadline = deadline_after(span);
  TRY(deadline);
  while (!(signals.pending & *set)) {
    enum Wake wake = wait_until(deadline, AWAIT_OUTSIDE);
    if (wake != WAKE_NO_HANDLER)
      return wake == WAKE_TIMEOUT ? -EAGAIN : -EINTR;
  }
  siginfo_t unwanted;
  return take_pending(*set, information ? information : &unwanted);
}

long __klee_sys_sigaltstack(const void *stack, void *old) {
  stack_t previous = alternate_stack;
  if (is_on_alternate_stack())
    previous.ss_flags |= SS_ONSTACK;
  if (stack) {
    const stack_t *wanted = stack;
    if (is_on_alternate_stack())
      return -EPERM;
    if ((wanted->ss_flags & ~DISARMS) > SS_DISABLE)
      return -EINVAL;
    alternate_stack = wanted->ss_flags & SS_DISABLE ? (stack_t){.ss_flags = SS_DISABLE} : *wanted;
  }
  if (old)
    *(stack_t *)old = previous;
  return 0;
}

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
    receive_signal(number, sender);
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
  return signal_processes(process == thread ? process : INT_MAX, number, SI_TKILL, NULL);
}
