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

#define UNBLOCKABLE (SET_OF(SIGKILL) | SET_OF(SIGSTOP))
#define IGNORED (SET_OF(SIGCHLD) | SET_OF(SIGCONT) | SET_OF(SIGURG) | SET_OF(SIGWINCH))
#define STOPPING (SET_OF(SIGSTOP) | SET_OF(SIGTSTP) | SET_OF(SIGTTIN) | SET_OF(SIGTTOU))
#define CRASHES                                                                                    \
  (SET_OF(SIGSEGV) | SET_OF(SIGBUS) | SET_OF(SIGFPE) | SET_OF(SIGILL) | SET_OF(SIGTRAP) |          \
   SET_OF(SIGSYS))

static struct kernel_sigaction actions[LAST_SIGNAL + 1] LASTING(actions);
/* The pending signals, oldest first. */
static struct Signal *queued LASTING(queued);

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
  __klee_locate_signal_mask(&own_signals()->blocked);
  own_signals()->blocked = mask & ~UNBLOCKABLE;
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

static bool is_for(const struct Signal *signal, const struct thread_signals *thread) {
  return !signal->thread || signal->thread == thread;
}

SignalSet pending_for(const struct thread_signals *thread) {
  SignalSet set = 0;
  for (const struct Signal *signal = queued; signal; signal = signal->next)
    if (is_for(signal, thread))
      set |= SET_OF(signal->number);
  return set;
}

static void update_pending(void) {
  for (struct thread_signals *thread = oldest_thread; thread; thread = thread->younger)
    thread->pending = pending_for(thread);
}

static void enqueue(struct Signal signal) {
  struct Signal **link = &queued;
  for (; *link; link = &(*link)->next)
    if (signal.number < FIRST_REAL_TIME_SIGNAL && (*link)->number == signal.number &&
        (*link)->thread == signal.thread)
      return;
  *(*link = __klee_calloc(1, sizeof signal)) = signal;
  update_pending();
  notify_threads();
}

static struct Sender dequeue(struct Signal **link) {
  struct Signal signal = **link;
  __klee_free(*link);
  *link = signal.next;
  update_pending();
  return signal.sender;
}

/* Takes the running thread's lowest signal of a set that has a pending one. */
static int take_pending(SignalSet set, siginfo_t *information) {
  int number = each_value(__builtin_ctzll(own_signals()->pending & set) + 1);
  struct Signal **link = &queued;
  while ((*link)->number != number || !is_for(*link, own_signals()))
    link = &(*link)->next;
  struct Sender sender = dequeue(link);
  __klee_thread_acquire(NULL);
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

static SignalSet deliverable(void) {
  const struct thread_signals *own = own_signals();
  return own->pending & ~(own->blocked | own->state.wanted);
}

static enum Wake deliver(void);

static enum Wake deliver_one(void) {
  siginfo_t information;
  int number = take_pending(deliverable(), &information);
  struct kernel_sigaction action = actions[number];
  if (action.handler == SIG_DFL)
    act_by_default(number, information.si_pid && information.si_pid != own_process->id);
  if (action.handler == SIG_DFL || action.handler == SIG_IGN)
    return WAKE_NO_HANDLER;

  SignalSet interrupted_mask = own_signals()->blocked;
  set_blocked(own_signals()->blocked | action.mask |
              choose_wide(action.flags & SA_NODEFER, 0, SET_OF(number)));
  if (action.flags & SA_RESETHAND)
    actions[number].handler = SIG_DFL;
  struct receptiveness interrupted_state = own_signals()->state;
  own_signals()->state = (struct receptiveness){0};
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
  own_signals()->blocked = interrupted_mask;
  own_signals()->state = interrupted_state;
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
  while (deliverable())
    wake = larger(wake, deliver_one());
  return wake;
}

bool has_signals_to_take(void) { return own_process->incoming || deliverable(); }

enum Wake take_signals(void) {
  enum Wake wake = deliver();
  while (own_process->incoming) {
    struct Signal signal = *own_process->incoming;
    free(own_process->incoming);
    own_process->incoming = signal.next;
    wake = larger(wake, signal_thread(NULL, signal.number, signal.sender));
  }
  return wake;
}

static bool is_ignored(int number) {
  const void *handler = actions[number].handler;
  return handler == SIG_IGN || (handler == SIG_DFL && SET_OF(number) & IGNORED);
}

enum Wake signal_thread(struct thread_signals *thread, int number, struct Sender sender) {
  /* A parent that ignores its children is not told of them, even while the signal is blocked. */
  if (number == SIGCHLD && actions[number].handler == SIG_IGN && sender.code >= CLD_EXITED)
    return WAKE_NO_HANDLER;
  struct thread_signals *receiver = thread ?: choose_receiver(number);
  if (receiver && !(receiver->blocked & SET_OF(number))) {
    const void *handler = actions[number].handler;
    if (handler == SIG_DFL)
      act_by_default(number, sender.id && sender.id != own_process->id);
    if (handler == SIG_DFL || handler == SIG_IGN)
      return WAKE_NO_HANDLER;
    if (receiver != own_signals() && !receiver->state.is_paused) {
      __klee_unmodelled("a signal for a thread that is computing, which its sender handles instead");
      receiver = own_signals();
    }
    thread = receiver;
    if (receiver != own_signals())
      wake_for_signal(receiver);
  }
  enqueue((struct Signal){number, sender, .thread = thread});
  return deliver();
}

enum Wake send_signal(int number, int code) {
  return signal_thread(own_signals(), number, (struct Sender){code, own_process->id, 0});
}

void forget_pending_signals(void) {
  /* The list is not freed, since a child of vfork shares it with its parent. */
  queued = NULL;
  update_pending();
}

SignalSet ignored_signals(void) {
  SignalSet set = 0;
  for (int number = 1; number <= LAST_SIGNAL; number++)
    if (actions[number].handler == SIG_IGN)
      set |= SET_OF(number);
  return set;
}

SignalSet blocked_signals(void) { return own_signals()->blocked; }

void forget_handlers(void) {
  for (int number = 1; number <= LAST_SIGNAL; number++)
    if (actions[number].handler != SIG_DFL)
      actions[number] =
          (struct kernel_sigaction){actions[number].handler == SIG_IGN ? SIG_IGN : SIG_DFL};
  own_process->discards_children = actions[SIGCHLD].handler == SIG_IGN;
  own_process->ignores_stops = false;
  for (struct Signal **link = &queued; *link;)
    if (is_for(*link, own_signals())) {
      (*link)->thread = NULL;
      link = &(*link)->next;
    } else {
      dequeue(link);
    }
  become_first_thread();
  update_pending();
}

/* The program survives `abort` only if its handler does not return. */
static void abort_with_handler(void) {
  set_blocked(own_signals()->blocked & ~SET_OF(SIGABRT));
  send_signal(SIGABRT, SI_TKILL);
  klee_abort();
}

enum Wake swap_mask(SignalSet mask, SignalSet *old) {
  if (old)
    *old = own_signals()->blocked;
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
    for (struct Signal **link = &queued; *link && is_ignored(number);)
      if ((*link)->number == number)
        dequeue(link);
      else
        link = &(*link)->next;
  }
  if (old)
    *old = previous;
  return 0;
}

long __klee_sys_rt_sigprocmask(int how, const SignalSet *set, SignalSet *old) {
  SignalSet mask = own_signals()->blocked;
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
  *set = own_signals()->pending;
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
  while (!(own_signals()->pending & *set)) {
    own_signals()->state.wanted = *set;
    enum Wake wake = wait_until(deadline, AWAIT_OUTSIDE);
    own_signals()->state.wanted = 0;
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
