// The other member of program.c's archive.
static const short factors[4] = {2, 3, 5, 7};

int scale(int value) { return value * factors[value & 3]; }
