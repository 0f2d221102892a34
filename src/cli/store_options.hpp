// What --device and a problem's name mean to the commands that read the store.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "core/problem.hpp"
#include "db/store.hpp"

namespace warpfit {

// --objective, --timing, --compiler and --origin, as filters.
struct FilterOptions {
  std::string objective;
  std::string timing;
  std::string compiler;
  std::string origin;

  void declare(Options& options);
  ProfileFilter filter() const;
};

// select_devices(), except that `cuda:0` and its like are the device that this machine has there, if it has one.
std::vector<DeviceIdentity> devices_named(const std::string& word, const std::vector<DeviceIdentity>& stored);
// The problem's own devices that the word means; where it means none of them, whatever it means in the whole store.
std::vector<DeviceIdentity> devices_named(const std::string& word, const Store& store, const Lookup& lookup);

// The stored names of these problems, given by name or file; all of the store's where `words` is empty.
// A near miss is an InputError, and any other problem that is not in the store a JobError.
std::vector<std::string> stored_problems(const Store& store, const std::vector<std::string>& words);

// The store's word on a problem, held against the problem as it is now: its source, parameters, values, constraints
// and default size. Source that cannot be read, as on a login node, gets a notice, or with `must_read` an InputError.
Lookup held_lookup(const Store& store, const Problem& problem, bool must_read = false);
// The same for a stored name, if one of the command's `words` is its file or if it is a built-in. Otherwise the store
// is judged by the problem as it was last tuned.
Lookup held_lookup(const Store& store, const std::string& name, const std::vector<std::string>& words,
                   bool must_read = false);
// The one of `words` that is a file of this problem.
std::optional<std::string> file_among(const std::vector<std::string>& words, const std::string& name);

// The overrides of one --size as the store knows them: a built-in may store a file as its statistics.
Size size_to_look_up(const Lookup& lookup, const Size& given);

}  // namespace warpfit
