/* What the main function of `just csmith` calls around a generated program. */
#include <stddef.h>
#include <stdint.h>

/* Forks into the three modes. A native run takes the mode from its test. */
void choose_mode(void);

/* Offers a global variable, made of integers of `unit` bytes, as an input. */
void offer_input(volatile void *variable, size_t size, size_t unit, const char *name);

void add_to_checksum(uint64_t value);

/* The engine puts the checksum into the test. A native run prints it. */
void report_checksum(void);
