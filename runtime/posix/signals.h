/* Signals as the rest of the model sees them. */
#ifndef KLEE_POSIX_SIGNALS_H
#define KLEE_POSIX_SIGNALS_H

#include "family.h"
#include "threads/signals.h"

#define SET_OF(number) (1ULL << ((number) - 1))

/* Makes the signal pending for a thread, or with NULL for the process, and delivers what the running
 * thread does not block. */
enum Wake signal_thread(struct thread_signals *thread, int number, struct Sender sender)
    SHARED(signal_thread);
/* The same for the running thread, from its own process. */
enum Wake send_signal(int number, int code) SHARED(send_signal);
/* Replaces the set of blocked signals, giving the old one, and delivers what that lets through. */
enum Wake swap_mask(SignalSet mask, SignalSet *old) SHARED(swap_mask);
SignalSet ignored_signals(void) SHARED(ignored_signals);
SignalSet blocked_signals(void) SHARED(blocked_signals);
SignalSet pending_for(const struct thread_signals *thread) SHARED(pending_for);

extern struct thread_signals *oldest_thread SHARED(oldest_thread);
struct thread_signals *own_signals(void) SHARED(own_signals);
/* The oldest thread that lets the signal through or waits for it, or NULL. */
struct thread_signals *choose_receiver(int number) SHARED(choose_receiver);
void wake_for_signal(const struct thread_signals *thread) SHARED(wake_for_signal);
/* These forget the other threads, in a child of fork and at exec. */
void keep_own_thread(void) SHARED(keep_own_thread);
void become_first_thread(void) SHARED(become_first_thread);

#endif
