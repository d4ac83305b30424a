// klee: --function=scale
// status: 2
// Every value of every parameter, also for a static function.

static int scale(int total, int parts) { return total / parts; } //~ div overflow
int average(int total) { return scale(total, 4); }
