/* The ctype functions. None forks, and each returns what glibc's does. */
#include "characters.h"
#include <ctype.h>

int isalnum(int c) { return IS_ALNUM(c) ? _ISalnum : 0; }
int isalpha(int c) { return IS_ALPHA(c) ? _ISalpha : 0; }
int isblank(int c) { return IS_BLANK(c) ? _ISblank : 0; }
int iscntrl(int c) { return IS_CNTRL(c) ? _IScntrl : 0; }
int isdigit(int c) { return IS_DIGIT(c) ? _ISdigit : 0; }
int isgraph(int c) { return IS_GRAPH(c) ? _ISgraph : 0; }
int islower(int c) { return IS_LOWER(c) ? _ISlower : 0; }
int isprint(int c) { return IS_PRINT(c) ? _ISprint : 0; }
int ispunct(int c) { return IS_PUNCT(c) ? _ISpunct : 0; }
int isspace(int c) { return IS_SPACE(c) ? _ISspace : 0; }
int isupper(int c) { return IS_UPPER(c) ? _ISupper : 0; }
int isxdigit(int c) { return IS_XDIGIT(c) ? _ISxdigit : 0; }
int tolower(int c) { return TO_LOWER(AS_UNSIGNED(c)); }
int toupper(int c) { return TO_UPPER(AS_UNSIGNED(c)); }
