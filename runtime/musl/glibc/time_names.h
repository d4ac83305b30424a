/* The names of days and months, and the formats that stand for others, in every locale here. */
#ifndef KLEE_MUSL_TIME_NAMES_H
#define KLEE_MUSL_TIME_NAMES_H

#include <stddef.h>

/* The first three letters of each are its short form. */
static const char day_names[7][10] = {"Sunday",   "Monday", "Tuesday", "Wednesday",
                                      "Thursday", "Friday", "Saturday"};
static const char month_names[12][10] = {"January",   "February", "March",    "April",
                                         "May",       "June",     "July",     "August",
                                         "September", "October",  "November", "December"};

/* Null if the conversion is not short for a format. */
static inline const char *expansion_of(int conversion) {
  switch (conversion) {
  case 'c':
    return "%a %b %e %H:%M:%S %Y";
  case 'D':
  case 'x':
    return "%m/%d/%y";
  case 'F':
    return "%Y-%m-%d";
  case 'r':
    return "%I:%M:%S %p";
  case 'R':
    return "%H:%M";
  case 'T':
  case 'X':
    return "%H:%M:%S";
  default:
    return NULL;
  }
}

#endif
