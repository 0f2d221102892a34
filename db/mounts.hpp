// Network file systems that grant locks which other nodes do not see. SQLite cannot tell those from real ones.
#pragma once

#include <optional>
#include <string>

namespace warpfit::db {

// The mount that makes locks on `path` local to this node, as "/scratch (lustre, localflock)"; nothing for any other.
std::optional<std::string> mount_with_local_locks(const std::string& path,
                                                  const std::string& table = "/proc/self/mounts");

}  // namespace warpfit::db
