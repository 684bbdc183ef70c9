// Results go to stdout, and everything else to stderr.
#pragma once

#include <optional>
#include <string_view>

namespace rvvtune {

// A closed stdin, stdout or stderr would be the next file that is opened, such as the journal. This
// puts something there that cannot be written.
void hold_standard_descriptors();

bool stdout_is_open();

// The width is $COLUMNS, or else that of the terminal. Into a file or a pipe, tables stay whole.
void fit_tables_to_terminal();

// For when stdout carries a file, or is closed.
void send_results_to_stderr();

// Throws InputError if stdout cannot take it.
void print_result(std::string_view text);

void print_note(std::string_view text);
void print_error(const char* text) noexcept;

// One line that rewrites itself on a terminal. In a log, a new line every few seconds.
void print_progress(std::string_view activity, double done, std::optional<double> seconds_left);

}  // namespace rvvtune
