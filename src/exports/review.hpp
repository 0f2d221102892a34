// What stands against an export: what is always refused, what --strict refuses, and what the user should only know.
#pragma once

#include <string>
#include <vector>

#include "exports/export.hpp"

namespace warpfit {

// Throws JobError for a draft whose launch is unconfirmed, and InputError for a value that this format cannot deliver.
void refuse_undeliverable(const ExportedProblem& problem, const ExportFormat& format);

// What is stale or untuned. --strict refuses each of these.
std::vector<std::string> weaknesses_of(const ExportedProblem& problem, ExportFormat::Content content);

// These are no reason to refuse it.
std::vector<std::string> caveats_of(const ExportedProblem& problem, ExportFormat::Content content);

}  // namespace warpfit
