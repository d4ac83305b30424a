// paths: 1
// complete: yes
// Binding a Unix socket makes a file, which outlasts the socket and is how others find it.
#include <assert.h>
#include <errno.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

static const struct sockaddr_un address = {AF_UNIX, "service"};
#define ADDRESS (const struct sockaddr *)&address, sizeof address

static int new_socket(void) { return socket(AF_UNIX, SOCK_STREAM, 0); }

int main(void) {
  struct stat status;
  int server = new_socket();
  assert(bind(server, ADDRESS) == 0 && listen(server, 1) == 0);
  assert(stat("service", &status) == 0 && S_ISSOCK(status.st_mode));
  assert(connect(new_socket(), ADDRESS) == 0);
  close(server);
  assert(connect(new_socket(), ADDRESS) == -1 && errno == ECONNREFUSED);
  assert(bind(new_socket(), ADDRESS) == -1 && errno == EADDRINUSE);
  assert(unlink("service") == 0);
  assert(connect(new_socket(), ADDRESS) == -1 && errno == ENOENT);
}
