// How the lessons in C++ check their own results.
#pragma once

#include <gems/gems.h>

#include <cmath>
#include <cstdlib>
#include <functional>
#include <iostream>
#include <string_view>

/// Prints the claim, and ends the lesson if it does not hold.
inline void check(bool holds, std::string_view claim) {
  std::cout << (holds ? "ok  " : "NO  ") << claim << '\n';
  if (!holds) std::exit(EXIT_FAILURE);
}

/// Equal but for the rounding of f32.
inline bool near(gems::Scalar got, double wanted) {
  return std::abs(got.to_double() - wanted) <= 1e-5 * std::abs(wanted);
}

/// Whether `attempt` throws an error with this code. It shows the message.
inline bool fails_with(gems::ErrorCode code, const std::function<void()>& attempt) {
  try {
    attempt();
  } catch (const gems::Error& error) {
    std::cout << "    " << error.what() << '\n';
    return error.code() == code;
  }
  return false;
}
