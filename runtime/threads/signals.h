/* Each thread's share of the signals, which the POSIX model keeps. The weak functions are null unless
 * the program can send, block or handle a signal. */
#ifndef KLEE_THREADS_SIGNALS_H
#define KLEE_THREADS_SIGNALS_H

#include <stdbool.h>

struct thread_signals {
  /* The engine reads these two in this order. The second includes the process's pending signals. */
  unsigned long long blocked, pending;
  struct receptiveness {
    /* Whether the thread will take its signals when it next runs, and the channel that wakes it. */
    bool is_paused;
    const void *channel;
    /* What it waits for in sigwait. */
    unsigned long long wanted;
  } state;
  struct thread_signals *younger;
};

/* The creator of a thread calls the first, and the thread itself the others. */
__attribute__((__weak__)) void __klee_inherit_signals(struct thread_signals *thread);
__attribute__((__weak__)) void __klee_adopt_signals(struct thread_signals *thread);
__attribute__((__weak__)) void __klee_refuse_signals(void);

/* These surround a call that lets other threads run. */
__attribute__((__weak__)) void __klee_begin_pause(const void *channel);
__attribute__((__weak__)) void __klee_end_pause(void);
/* Runs the handlers of the signals that have come meanwhile. */
__attribute__((__weak__)) void __klee_resume_thread(void);
/* Whether a signal has ever woken another thread's channel. */
__attribute__((__weak__)) bool __klee_has_woken_by_signal(void);

static inline void begin_pause(const void *channel) {
  if (__klee_begin_pause)
    __klee_begin_pause(channel);
}

static inline void resume_thread(void) {
  if (__klee_resume_thread)
    __klee_resume_thread();
}

/* Gives 0 or -errno. A null thread is the first one, and `code` is for si_code. */
long __klee_signal_thread(struct thread_signals *thread, int number, int code, void *value);

#endif
