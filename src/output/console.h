// Results go to stdout, and everything else to stderr.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rvvtune {

// Comes before any file is opened. Tables get the width $COLUMNS, or else that of the terminal.
// Into a file or a pipe, they stay whole.
void open_console();

bool stdout_is_open();

// For when stdout carries a file, or is closed.
void send_results_to_stderr();

// Throws InputError if stdout cannot take it.
void print_result(std::string_view text);

void print_note(std::string_view text);
void print_notes(const std::string& prefix, const std::vector<std::string>& texts);
void print_error(const char* text) noexcept;

// One line that rewrites itself on a terminal. In a log, a new line every few seconds.
void print_progress(std::string_view activity, double done,
                    std::optional<double> seconds_left = {});

}  // namespace rvvtune
