// A target for the tests, built by afl-cc. -DPERSISTENT=N loops N times on shared memory,
// and -DDEFERRED starts the fork server late; otherwise the input is in argv[1] or on stdin.
// The variable DO says how it misbehaves, and COUNTER names a file in which it counts its execs.
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static const char *behaviour = "";
static uint64_t *counters;
static volatile int sink;

static int does(const char *name) { return strcmp(behaviour, name) == 0; }

// Leaves a process in a session of its own, which only SIGKILL ends.
static void leave_daemon(void) {
  if (fork()) return;
  setsid();
  for (int number = 1; number < NSIG; number++) signal(number, SIG_IGN);
  for (;;) pause();
}

// Fills the start of all shared memory but the counters.
static void scribble(int byte) {
  FILE *maps = fopen("/proc/self/maps", "r");
  char line[512], mode[5], *start, *end;
  while (fgets(line, sizeof line, maps))
    if (sscanf(line, "%p-%p %4s", &start, &end, mode) == 3 && !strcmp(mode, "rw-s") && start != (char *)counters)
      memset(start, byte, end - start < 65536 ? end - start : 65536);
  fclose(maps);
}

// These faults go by the count of execs, so that the seed itself gets through.
static void misbehave(uint64_t exec) {
  if (exec % 50) return;
  if (does("daemon") && exec <= 1000) leave_daemon();
  if (does("twin") && exec == 50) fork();
  for (int fd = 0; does("close") && fd < 256; fd++) close(fd);
  if (does("scribble-ones")) scribble(0xff);
  if (does("scribble-zeros")) scribble(0);
  if (does("kill-group")) kill(0, SIGKILL);
  if (does("deaf") && exec == 50) {
    for (int number = 1; number < NSIG; number++) signal(number, SIG_IGN);
    for (;;) pause();
  }
}

static void run(const unsigned char *data, ssize_t size) {
  if (counters) {
    misbehave(__atomic_add_fetch(counters, 1, __ATOMIC_RELAXED));
    if (size != 4) counters[1]++;  // The tests' seed has 4 bytes.
  }
  while (does("flagged-hang") && access(getenv("FLAG"), F_OK) == 0) pause();
  if (size < 2) return;
  if (data[0] & 1) sink++;
  if (does("crash") && data[0] == 0) raise(SIGSEGV);
  if (does("crash") && data[1] == 0) abort();
  if (does("crash-often") && memcmp(data, "seed", 4)) abort();
  if (does("crash-always")) fputs("nothing works\n", stderr), abort();
  if (does("kill-self") && data[0] == 0) raise(SIGKILL);
  if (does("exit-23") && data[0] == 0) exit(23);
  if (does("flaky") && unlink(getenv("FLAG")) == 0) abort();
  while (does("hang") && data[0] == 0) sink++;
  if (does("overflow") && data[0] == 0) {
    volatile char *block = malloc(2);
    block[size] = 1;
    free((void *)block);
  }
  for (int i = 0; does("chatter") && i < 100; i++) {
    fprintf(stdout, "%1000d\n", i);
    fprintf(stderr, "%1000d\n", i);
  }
}

#ifdef PERSISTENT
__AFL_FUZZ_INIT();
#endif

int main(int argc, char **argv) {
  if (getenv("DO")) behaviour = getenv("DO");
  if (does("die-at-start")) return fputs("no config file\n", stderr), 7;
  if (getenv("COUNTER")) counters = mmap(NULL, 16, PROT_WRITE, MAP_SHARED, open(getenv("COUNTER"), O_RDWR), 0);
#if defined PERSISTENT || defined DEFERRED
  __AFL_INIT();
#endif
#ifdef PERSISTENT
  const unsigned char *shared = __AFL_FUZZ_TESTCASE_BUF;
  while (__AFL_LOOP(PERSISTENT)) run(shared, __AFL_FUZZ_TESTCASE_LEN);
#else
  unsigned char data[64];
  run(data, read(argc > 1 ? open(argv[1], O_RDONLY) : 0, data, sizeof data));
  if (does("remove-input")) unlink(argv[1]);
#endif
}
