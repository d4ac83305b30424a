/* The threads of a process as receivers of signals. */
#include "signals.h"

#include "threads/scheduler.h"

static struct thread_signals first_thread LASTING(first_thread);
struct thread_signals *oldest_thread = &first_thread;
static struct thread_signals *youngest = &first_thread;
/* Null in the first thread, and in one that the engine starts to take another process's signal. */
static _Thread_local struct thread_signals *adopted;
static bool has_woken;

struct thread_signals *own_signals(void) { return adopted ?: oldest_thread; }

void __klee_inherit_signals(struct thread_signals *thread) {
  *thread = (struct thread_signals){own_signals()->blocked, .state.is_paused = true};
  thread->pending = pending_for(thread);
  youngest = youngest->younger = thread;
}

void __klee_adopt_signals(struct thread_signals *thread) {
  adopted = thread;
  __klee_resume_thread();
}

void __klee_refuse_signals(void) {
  own_signals()->blocked = ~0ULL;
  own_signals()->state = (struct receptiveness){0};
}

void __klee_begin_pause(const void *channel) {
  struct receptiveness *state = &own_signals()->state;
  state->is_paused = true;
  state->channel = channel;
}

void __klee_end_pause(void) {
  own_signals()->state.is_paused = false;
  __klee_locate_signal_mask(&own_signals()->blocked);
}

void __klee_resume_thread(void) {
  __klee_end_pause();
  take_signals();
}

bool __klee_has_woken_by_signal(void) { return has_woken; }

void wake_for_signal(const struct thread_signals *thread) {
  has_woken = true;
  __klee_thread_wake(thread->state.channel);
}

struct thread_signals *choose_receiver(int number) {
  struct thread_signals *chosen = NULL;
  for (struct thread_signals *thread = oldest_thread; thread; thread = thread->younger) {
    if (thread->blocked & ~thread->state.wanted & SET_OF(number))
      continue;
    if (chosen)
      __klee_hold_fixed("which of several threads gets a signal");
    chosen = chosen ?: thread;
  }
  return chosen;
}

void keep_own_thread(void) {
  youngest = oldest_thread = own_signals();
  youngest->younger = NULL;
}

void become_first_thread(void) {
  first_thread = (struct thread_signals){own_signals()->blocked};
  adopted = NULL;
  youngest = oldest_thread = &first_thread;
  __klee_locate_signal_mask(&first_thread.blocked);
}
