#include "program/program_folder.hpp"

#include "system/hash.hpp"

namespace warpfit::program {

ProgramFolder::ProgramFolder(const std::string& given, const std::vector<std::string>& command)
    : path_(given.empty() ? std::filesystem::path(command.front()).filename().string() + ".warpfit" : given) {}

std::string launch_key(const SeenLaunch& launch) {
  Hasher hasher;
  hasher.add(launch.code).add(launch.shape);
  for (const ArgumentValue& size : launch.size_arguments) hasher.add(size.name).add(size.bytes);
  return hasher.hex();
}

}  // namespace warpfit::program
