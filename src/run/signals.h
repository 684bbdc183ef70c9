// What happens on Ctrl-C, and when a candidate crashes.
#pragma once

#include <exception>
#include <string>

namespace rvvtune {

// A limit on a file's size then gives an error, as a full disk does, and a child's status can be
// read even if the parent process ignored SIGCHLD. The command line is kept for a new start.
void settle_signals(int argc, char** argv);

// Replaces the process with a new one of the same command line.
[[noreturn]] void start_again();

// From now on SIGINT and SIGTERM only set interrupted(), and say so. A second one, a moment later,
// ends the process.
void catch_interrupts();
bool interrupted();

// Throws Interruption if it has been. Given to run_process, that ends the child.
struct Interruption : std::exception {};
void check_in();

// Until it is called with an empty line: a crash appends `line` to the journal, and the program
// starts again with --resume.
void on_crash_record(int journal, const std::string& line);

}  // namespace rvvtune
