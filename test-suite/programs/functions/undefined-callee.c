// klee: --function=speed_name
// status: 2
// A function that nothing defines may return anything.

unsigned board_speed(void);
static const char *const names[] = {"slow", "normal", "fast"};

const char *speed_name(void) {
  unsigned speed = board_speed();
  return speed <= 3 ? names[speed] : "unknown"; //~ ptr
}
