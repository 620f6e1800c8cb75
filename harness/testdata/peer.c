// A fork server that speaks the handshake of AFL++ 4.20c and later, written from the
// protocol's description. It is persistent, takes its input from shared memory, offers a
// dictionary and options that a driver does not know, and counts its execs in COUNTER.
// argv[1] is the size of its map, whose last byte it uses; argv[2] is a way to go wrong.
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <unistd.h>

const char *signature = "##SIG_AFL_PERSISTENT##";

static void say(uint32_t word) { if (write(199, &word, 4) != 4) exit(1); }

static uint32_t hear(void) {
  uint32_t word;
  if (read(198, &word, 4) != 4) exit(1);
  return word;
}

int main(int argc, char **argv) {
  const uint32_t hello = 0x41464c01, map_size = atoi(argv[1]);
  const char *fault = argc > 2 ? argv[2] : "";
  uint8_t *map = shmat(atoi(getenv("__AFL_SHM_ID")), NULL, 0);
  uint8_t *input = shmat(atoi(getenv("__AFL_SHM_FUZZ_ID")), NULL, 0);
  uint64_t *counter = mmap(NULL, 8, PROT_WRITE, MAP_SHARED, open(getenv("COUNTER"), O_RDWR), 0);
  if (getenv("AFL_CHILD_SYNC_SHM") || !getenv("__AFL_PERSISTENT")) return 1;

  fputs("peer is up\n", stderr);
  if (!strcmp(fault, "nonsense")) say(0x6f6c6568);
  if (!strcmp(fault, "error")) say(0xeffe0008);
  if (!strcmp(fault, "silent")) pause();
  say(hello);
  if (hear() != ~hello) return 1;
  say(0x1 | 0x2 | 0x800 | 0x8 | 0x20000000);
  say(map_size);
  say(6);
  if (write(199, "\5token", 6) != 6) return 1;
  say(hello);

  for (pid_t child = 0;;) {
    int status;
    hear();
    if (!strcmp(fault, "bad-pid")) say(1);
    if (child) kill(child, SIGCONT);
    else if ((child = fork()) == 0) {
      for (;; raise(SIGSTOP)) {
        if (map[map_size - 1]) abort();  // The driver must clear the whole map.
        ++*counter;
        map[map_size - 1] = 1;
        map[input[4] & 1] = 1;
      }
    }
    say(child);
    waitpid(child, &status, WUNTRACED);
    if (!WIFSTOPPED(status)) child = 0;
    say(status);
  }
}
