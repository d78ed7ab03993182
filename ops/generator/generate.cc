// Prints what is derived from the standard ops' definitions.
#include <cstdio>
#include <string>
#include <string_view>

#include "feedline/ops/generator/op_class.h"
#include "feedline/ops/standard_ops.h"

int main(int argc, char** argv) {
  const std::string_view what = argc == 2 ? argv[1] : "";
  if (what != "classes" && what != "reference") {
    std::fputs("usage: generate classes|reference\n", stderr);
    return 2;
  }
  const feedline::OpRegistry& ops = feedline::ops::StandardOps();
  const std::string text = what == "classes" ? feedline::generator::WriteClasses(ops)
                                             : feedline::generator::WriteReference(ops);
  return std::fputs(text.c_str(), stdout) >= 0 && std::fflush(stdout) == 0 ? 0 : 1;
}
