/* The speeds in a struct termios. */
#include <errno.h>
#include <termios.h>

/* In c_iflag: the speed of input is zero, which stands for that of output. */
#define INPUT_SPEED_IS_ZERO 0x80000000

static int set_speed(struct termios *terminal, speed_t *field, speed_t speed) {
  if (speed & ~CBAUD) {
    errno = EINVAL;
    return -1;
  }
  *field = speed;
  if (speed || field == &terminal->c_ospeed)
    terminal->c_cflag = (terminal->c_cflag & ~CBAUD) | speed;
  return 0;
}

int cfsetospeed(struct termios *terminal, speed_t speed) {
  return set_speed(terminal, &terminal->c_ospeed, speed);
}

int cfsetispeed(struct termios *terminal, speed_t speed) {
  if (set_speed(terminal, &terminal->c_ispeed, speed))
    return -1;
  terminal->c_iflag =
      (terminal->c_iflag & ~INPUT_SPEED_IS_ZERO) | (speed ? 0 : INPUT_SPEED_IS_ZERO);
  return 0;
}

/* This one also takes a number of bits a second. */
int cfsetspeed(struct termios *terminal, speed_t speed) {
  static const speed_t rates[] = {
      0,      50,      75,      110,     134,     150,     200,     300,     600,    1200,   1800,
      2400,   4800,    9600,    19200,   38400,   57600,   115200,  230400,  460800, 500000, 576000,
      921600, 1000000, 1152000, 1500000, 2000000, 2500000, 3000000, 3500000, 4000000};
  for (speed_t index = 0; index < sizeof rates / sizeof *rates; index++) {
    speed_t code = index <= B38400 ? index : index - B38400 + CBAUDEX;
    if (speed == code || speed == rates[index])
      return cfsetispeed(terminal, code) | cfsetospeed(terminal, code);
  }
  errno = EINVAL;
  return -1;
}

speed_t cfgetospeed(const struct termios *terminal) { return terminal->c_cflag & CBAUD; }

speed_t cfgetispeed(const struct termios *terminal) {
  return terminal->c_iflag & INPUT_SPEED_IS_ZERO ? 0 : cfgetospeed(terminal);
}
