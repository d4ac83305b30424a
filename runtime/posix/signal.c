/* Signals that the process sends itself. A handler runs inside the call that lets it through. */
#include "signals.h"

#include <signal.h>

#include "threads/scheduler.h"

struct kernel_sigaction {
  void *handler;
  unsigned long flags;
  void *restorer;
  SignalSet mask;
};

enum { LAST_SIGNAL = 64, FIRST_REAL_TIME_SIGNAL = 32 };

#define SET_OF(number) (1ULL << ((number) - 1))
#define UNBLOCKABLE (SET_OF(SIGKILL) | SET_OF(SIGSTOP))
#define IGNORED (SET_OF(SIGCHLD) | SET_OF(SIGCONT) | SET_OF(SIGURG) | SET_OF(SIGWINCH))
/* Nobody could continue a stopped process, so it goes on at once. */
#define HARMLESS (IGNORED | SET_OF(SIGSTOP) | SET_OF(SIGTSTP) | SET_OF(SIGTTIN) | SET_OF(SIGTTOU))
#define CRASHES                                                                                    \
  (SET_OF(SIGSEGV) | SET_OF(SIGBUS) | SET_OF(SIGFPE) | SET_OF(SIGILL) | SET_OF(SIGTRAP) |          \
   SET_OF(SIGSYS))

static struct kernel_sigaction actions[LAST_SIGNAL + 1];
static struct {
  int count, code;
} queued[LAST_SIGNAL + 1];
/* The engine reads these two in this order. */
static struct {
  SignalSet blocked, pending;
} signals;

static void set_blocked(SignalSet mask) {
  __klee_locate_signal_mask(&signals.blocked);
  signals.blocked = mask & ~UNBLOCKABLE;
}

static void act_by_default(int number) {
  if (SET_OF(number) & HARMLESS)
    return;
  if (number == SIGABRT)
    klee_abort();
  if (SET_OF(number) & CRASHES)
    klee_report_error(__FILE__, __LINE__, "the program raised a fatal signal", "signal.err");
  _exit(128 + number);
}

/* Takes the lowest signal of a set that has a pending one. */
static int take_pending(SignalSet set, siginfo_t *information) {
  int number = each_value(__builtin_ctzll(signals.pending & set) + 1);
  if (--queued[number].count == 0)
    signals.pending &= ~SET_OF(number);
  memset(information, 0, sizeof *information);
  information->si_signo = number;
  information->si_code = queued[number].code;
  if (information->si_code != SI_KERNEL) {
    information->si_pid = KLEE_PROCESS_ID;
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
    act_by_default(number);
  if (action.handler == SIG_DFL || action.handler == SIG_IGN)
    return WAKE_NO_HANDLER;

  SignalSet interrupted_mask = signals.blocked;
  set_blocked(signals.blocked | action.mask |
              choose_wide(action.flags & SA_NODEFER, 0, SET_OF(number)));
  if (action.flags & SA_RESETHAND)
    actions[number].handler = SIG_DFL;
  /* Linux stacks the handlers of all that it lets through, so the last one runs first. */
  deliver();
  if (action.flags & SA_SIGINFO) {
    ucontext_t context = {0};
    *(SignalSet *)&context.uc_sigmask = interrupted_mask;
    ((void (*)(int, siginfo_t *, void *))action.handler)(number, &information, &context);
  } else {
    ((void (*)(int))action.handler)(number);
  }
  signals.blocked = interrupted_mask;
  return action.flags & SA_RESTART ? WAKE_RESTART : WAKE_INTERRUPT;
}

static enum Wake deliver(void) {
  enum Wake wake = WAKE_NO_HANDLER;
  while (signals.pending & ~signals.blocked)
    wake = larger(wake, deliver_one());
  return wake;
}

static enum Wake send_to_running_thread(int number, int code) {
  if (number >= FIRST_REAL_TIME_SIGNAL || queued[number].count == 0) {
    queued[number].count++;
    queued[number].code = code;
  }
  signals.pending |= SET_OF(number);
  notify_threads();
  return deliver();
}

enum Wake send_signal(int number, int code) {
  if (__klee_has_threads())
    __klee_unmodelled("which thread gets a signal, and each thread's own mask");
  return send_to_running_thread(number, code);
}

/* The program survives `abort` only if its handler does not return. */
static void abort_with_handler(void) {
  set_blocked(signals.blocked & ~SET_OF(SIGABRT));
  send_to_running_thread(SIGABRT, SI_TKILL);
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
      __klee_expect_signal();
    if (action->handler == SIG_IGN || (action->handler == SIG_DFL && SET_OF(number) & IGNORED)) {
      signals.pending &= ~SET_OF(number);
      queued[number].count = 0;
    }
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

/* The stack is only remembered: the engine's own never overflows into a handler. */
long __klee_sys_sigaltstack(const void *stack, void *old) {
  static stack_t current = {.ss_flags = SS_DISABLE};
  stack_t previous = current;
  if (stack) {
    const stack_t *wanted = stack;
    /* The highest bit is SS_AUTODISARM. */
    if ((wanted->ss_flags & INT_MAX) > SS_DISABLE)
      return -EINVAL;
    current = wanted->ss_flags & SS_DISABLE ? (stack_t){.ss_flags = SS_DISABLE} : *wanted;
  }
  if (old)
    *(stack_t *)old = previous;
  return 0;
}

static long signal_process(bool is_self, int number, int code) {
  if (!is_self) {
    __klee_hold_fixed(NO_OTHER_PROCESS);
    return -ESRCH;
  }
  if ((number < 0) | (number > LAST_SIGNAL))
    return -EINVAL;
  if (number != 0)
    send_signal(each_value(number), code);
  return 0;
}

long __klee_sys_kill(int process, int number) {
  /* The parent is the first process of its name space, which ignores signals from inside. */
  if (process == KLEE_PARENT_ID)
    return choose((number < 0) | (number > LAST_SIGNAL), -EINVAL, 0);
  bool is_own_group =
      (process == 0) | ((process == -KLEE_PROCESS_ID) & (__klee_sys_getpgrp() == KLEE_PROCESS_ID));
  return signal_process((process == KLEE_PROCESS_ID) | is_own_group, number, SI_USER);
}

long __klee_sys_tkill(int thread, int number) {
  return signal_process(thread == KLEE_PROCESS_ID, number, SI_TKILL);
}

long __klee_sys_tgkill(int process, int thread, int number) {
  return signal_process((process == KLEE_PROCESS_ID) & (thread == KLEE_PROCESS_ID), number,
                        SI_TKILL);
}
