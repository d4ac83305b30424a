// complete: yes
// klee: --check=all
// Dates are read, normalised and printed with few forks, and unset fields are not branched on.
#define _GNU_SOURCE
#include <assert.h>
#include <klee/klee.h>
#include <string.h>
#include <time.h>

int main(void) {
  char text[] = "2024-02-29", day[4];
  struct tm unset, date = {0};
  if (!strptime(text, "%Y-%m", &unset) || unset.tm_mon != 1)
    klee_abort();
  text[9] = klee_range(0, 128, "digit");
  if (!strptime(text, "%F", &date))
    klee_abort();
  date.tm_mday += 2;
  timegm(&date);
  strftime(day, sizeof day, "%j", &date);
  assert(strcmp(day, "061")); //~ assert
}
