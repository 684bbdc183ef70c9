// What happens on Ctrl-C, and when a candidate crashes.
#pragma once

#include <string>

namespace rvvtune {

// A limit on a file's size then gives an error, as a full disk does, and a child's status can be
// read even if the parent process ignored SIGCHLD. The command line is kept for on_crash_record.
void settle_signals(int argc, char** argv);

// From now on SIGINT and SIGTERM only set interrupted(), and say so. A second one, a moment later,
// ends the process.
void catch_interrupts();
bool interrupted();

// Until it is called with an empty line: a crash appends `line` to the journal, and the program
// starts again with --resume.
void on_crash_record(int journal, const std::string& line);

}  // namespace rvvtune
