// Counts the matches of some patterns in a file, with RE2's automata and its backtracker.
#include <cstdio>
#include <fstream>
#include <sstream>

#include "re2/re2.h"

int main(int, char **arguments) {
  std::stringstream file;
  file << std::ifstream(arguments[1]).rdbuf();
  const std::string text = file.str();
  for (const char *pattern : {"(\\w+)\\((\\w*)\\)", "(?i)(return|while) ([a-z_]+)", "(0x[0-9a-f]+), *(\\d+)?", "/\\*(.*?)(\\*/)"}) {
    re2::StringPiece rest(text), first, second;
    RE2 compiled(pattern, RE2::Latin1);
    size_t total = 0;
    while (RE2::FindAndConsume(&rest, compiled, &first, &second)) total += first.size() + 2 * second.size();
    std::printf("%zu\n", total);
  }
}
