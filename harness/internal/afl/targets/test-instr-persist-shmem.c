// A persistent target for afl-fuzz: deferred fork server, input in shared memory,
// three ways on the first byte, and a line of output for each input.
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

__AFL_FUZZ_INIT();

// An optimiser would fold the three ways into one.
#pragma clang optimize off
#pragma GCC optimize("O0")

int main(void) {
  __AFL_INIT();
  const unsigned char *input = __AFL_FUZZ_TESTCASE_BUF;
  while (__AFL_LOOP(UINT_MAX)) {
    if (__AFL_FUZZ_TESTCASE_LEN == 0) continue;
    switch (input[0]) {
      case '0': puts("the input starts with a 0"); break;
      case '1': puts("the input starts with a 1"); break;
      default: puts("the input starts with other bytes");
    }
  }
}
