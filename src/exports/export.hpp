// What `export` hands to a format, and the list of formats. A format is one function, and one line of registry.cpp.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/problem.hpp"
#include "db/lookup.hpp"
#include "db/store.hpp"

namespace warpfit {

// The lookup rule's answer for one device and size.
struct Selection {
  DeviceIdentity device;  // Empty where the portable configuration was asked for.
  Answer answer;
  std::string basis;  // In words: which device and size this is for, and why those.
};

struct ExportedProblem {
  std::shared_ptr<const Lookup> lookup;
  Request request;  // Without a device and a size.
  // One for each --device and --size; without those, the one that a build should get. Never empty.
  std::vector<Selection> selections;
  // The stored profiles and contexts on those devices at those sizes; without such options, all. In a fixed order.
  std::vector<Profile> profiles;
  std::vector<Profile> withheld_profiles;  // Those that have failed, or are stale where that is not allowed.
  std::vector<Context> contexts;
  // Reads the problem's file, or the built-in. Throws InputError, also for a recording, which has neither.
  std::function<Problem()> load;
  bool sizes_given = false;
  std::map<std::string, std::string> renames;  // --rename, by the parameter's own name.

  const std::string& name() const { return lookup->stored().name; }
};

struct Export {
  const Store& store;                     // For the trials of a context.
  std::string output;                     // The file that will be written; empty for standard output.
  std::vector<ExportedProblem> problems;  // Never empty.
  std::function<void(const std::string&)> notice;
};

struct ExportFormat {
  enum class Content : std::uint8_t {
    selections,  // One configuration of each problem.
    kernel,      // The same, in the problem's own source.
    table,       // The selections, and a table of every profile.
    listing,     // The selections if --size is given, else the profiles.
    records,     // Trials, profiles or the problem, for another tuner.
    snapshot     // The profiles, and not as text.
  };

  std::string name;                     // As after --as.
  std::vector<std::string> extensions;  // With which -o alone chooses this format.
  // The whole file, the same for the same store. Throws InputError for a choice that the format cannot hold.
  // Null for a patch, which may have to run a kernel, and so is written by write_patch().
  std::string (*write)(const Export&) = nullptr;
  Content content = Content::selections;
  // Its reader gives the values to unedited source. That cannot set a parameter which edits the source.
  bool sets_macros = true;
};

std::vector<ExportFormat> export_formats();

// Throws JobError where there is nothing to export, because even the default configuration failed there.
const Selection& usable(const ExportedProblem& problem, const Selection& selection);
// For a format that holds one configuration of a problem. Throws InputError where several were asked for.
const Selection& only_selection(const ExportedProblem& problem, const std::string& format);

}  // namespace warpfit
