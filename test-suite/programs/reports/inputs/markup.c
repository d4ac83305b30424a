#include <klee/klee.h>
#include <string.h>
// </code></div><script>document.title = "injected"</script><img src=x onerror=alert(1)>
int main(void) {
  char text[8];
  klee_make_symbolic(text, sizeof text, "<img src=x>\033[2J");
  if (!memcmp(text, "<img a>\033", 8)) // ESCAPE[2J OVERRIDE LATIN
    klee_report_error("", 0, "<script>a</script> {0} [a](b) \033[2J", "\"><img>.err");
}
