// A libFuzzer-style harness for the Expat XML parser. See docs/targets.md.
#include <expat.h>
#include <stddef.h>
#include <stdint.h>

static void XMLCALL count_attributes(void *count, const XML_Char *name, const XML_Char **attributes) {
  (void)name;
  for (; *attributes; attributes += 2) ++*(size_t *)count;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  size_t count = 0;
  XML_Parser parser = XML_ParserCreate(NULL);
  if (!parser) return 0;
  XML_SetHashSalt(parser, 1);  // A random salt would cost a system call for each input.
  XML_SetUserData(parser, &count);
  XML_SetStartElementHandler(parser, count_attributes);
  XML_Parse(parser, (const char *)data, (int)size, XML_TRUE);
  XML_ParserFree(parser);
  return 0;
}
