/* Signals as the rest of the model sees them. */
#ifndef KLEE_POSIX_SIGNALS_H
#define KLEE_POSIX_SIGNALS_H

#include "family.h"

/* Makes the signal pending and delivers what is not blocked. */
enum Wake send_signal(int number, int code) SHARED(send_signal);
/* The same for a signal from another process. */
enum Wake receive_signal(int number, struct Sender sender) SHARED(receive_signal);
/* Replaces the set of blocked signals, giving the old one, and delivers what that lets through. */
enum Wake swap_mask(SignalSet mask, SignalSet *old) SHARED(swap_mask);
SignalSet ignored_signals(void) SHARED(ignored_signals);
SignalSet blocked_signals(void) SHARED(blocked_signals);

#endif
