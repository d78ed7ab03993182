// The `feedline` program, as a function that main() and the Python package both call.
#ifndef FEEDLINE_CLI_COMMAND_LINE_H_
#define FEEDLINE_CLI_COMMAND_LINE_H_

#include <string>
#include <vector>

namespace feedline::cli {

// `words` leaves out the program's name. Returns the exit code. Changes how the process handles
// signals, so the caller should exit afterwards.
int RunCommandLine(const std::vector<std::string>& words);

}  // namespace feedline::cli

#endif  // FEEDLINE_CLI_COMMAND_LINE_H_
