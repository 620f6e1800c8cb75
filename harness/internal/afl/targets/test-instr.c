// A target for afl-fuzz that is forked for each input: up to 7 bytes from stdin,
// three ways on the first, and a line of output.
#include <stdio.h>
#include <unistd.h>

int main(void) {
  char input[7];
  if (read(STDIN_FILENO, input, sizeof input) < 1) return 1;
  switch (input[0]) {
    case '0': puts("the input starts with a 0"); break;
    case '1': puts("the input starts with a 1"); break;
    default: puts("the input starts with other bytes");
  }
}
