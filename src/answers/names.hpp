// What the words on a command line name: problems, stored devices and stored sizes.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/problem.hpp"
#include "db/store.hpp"

namespace warpfit {

// A built-in's name, a problem file or a T1 file.
Problem named_problem(const std::string& name_or_path);
// The name of the problem in that file if it is one, else the word itself.
std::string problem_name(const std::string& name_or_path);
// The one of `words` that is a file of this problem.
std::optional<std::string> file_among(const std::vector<std::string>& words, const std::string& name);

// The stored names of these problems, given by name or file; all of the store's where `words` is empty.
// A near miss is an InputError, and any other problem that is not in the store a JobError.
std::vector<std::string> stored_problems(const Store& store, const std::vector<std::string>& words);

// select_devices(), except that `cuda:0` and its like are the device that this machine has there, if it has one.
std::vector<DeviceIdentity> devices_named(const std::string& word, const std::vector<DeviceIdentity>& stored);
// The problem's own devices that the word means; where it means none of them, whatever it means in the whole store.
std::vector<DeviceIdentity> devices_named(const std::string& word, const Store& store, const Lookup& lookup);

// The overrides of one --size as the store knows them: a built-in may store a file as its statistics.
Size size_to_look_up(const Lookup& lookup, const Size& given);
// A --size that gives only some of the names matches whatever the others are.
inline bool has_values(const Size& size, const Size& wanted) { return size.with(wanted) == size; }

}  // namespace warpfit
