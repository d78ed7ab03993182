#include "feedline/cli/command_line.h"

int main(int argc, char** argv) { return feedline::cli::RunCommandLine({argv + 1, argv + argc}); }
