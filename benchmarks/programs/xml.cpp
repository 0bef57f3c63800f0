// Parses and prints a document many times.
#include <cstdio>

#include "tinyxml2.h"

int main(int, char **arguments) {
  long total = 0;
  for (int round = 0; round < 200; round++) {
    tinyxml2::XMLDocument document;
    tinyxml2::XMLPrinter printer;
    document.LoadFile(arguments[1]);
    document.Print(&printer);
    total += printer.CStrSize();
  }
  std::printf("%ld\n", total);
}
