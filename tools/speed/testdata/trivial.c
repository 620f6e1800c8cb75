// The trivial target of the peers: two branches on the input, and no output.
// Built with -DPERSISTENT or -DFORKING by afl-cc, and with neither for libFuzzer.
#include <limits.h>
#include <stddef.h>
#include <stdint.h>
#include <unistd.h>

static volatile int sink;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size > 1 && data[0] & 1) {
    if (data[1] & 1) sink++;
  }
  return 0;
}

#if defined PERSISTENT
__AFL_FUZZ_INIT();

int main(void) {
  __AFL_INIT();
  const uint8_t *data = __AFL_FUZZ_TESTCASE_BUF;
  while (__AFL_LOOP(UINT_MAX)) LLVMFuzzerTestOneInput(data, __AFL_FUZZ_TESTCASE_LEN);
}
#elif defined FORKING
int main(void) {
  uint8_t data[64];
  ssize_t size = read(STDIN_FILENO, data, sizeof data);
  return LLVMFuzzerTestOneInput(data, size < 0 ? 0 : size);
}
#endif
