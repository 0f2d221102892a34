#include "system/files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <memory>
#include <mutex>
#include <random>

#include "core/error.hpp"
#include "system/child.hpp"
#include "system/hash.hpp"
#include "system/process.hpp"

namespace warpfit {
namespace {

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

bool write_whole(const std::string& path, const char* mode, std::string_view content) {
  File file(std::fopen(path.c_str(), mode));
  return file && std::fwrite(content.data(), 1, content.size(), file.get()) == content.size() &&
         std::fclose(file.release()) == 0;
}

std::filesystem::path temporary_root() {
  return std::filesystem::absolute(environment_variable("TMPDIR").value_or("/tmp"));
}

// The name tells hosts apart, since one host may not see another's locks in a TMPDIR that they share.
std::string temporary_prefix() {
  utsname host{};
  uname(&host);
  return fmt::format("warpfit-{}-", Hasher().add(host.nodename).hex().substr(0, 8));
}

int open_folder(const std::string& path) { return open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC); }

}  // namespace

void read_in_pieces(const std::string& path, const std::function<void(std::string_view)>& visit) {
  constexpr std::size_t piece_bytes = std::size_t{1} << 20;
  const auto failure = [&path] { return InputError({path}, fmt::format("cannot be read: {}", std::strerror(errno))); };
  const File file(std::fopen(path.c_str(), "rbe"));
  if (!file) throw failure();
  const auto piece = std::make_unique_for_overwrite<char[]>(piece_bytes);
  while (const std::size_t bytes = std::fread(piece.get(), 1, piece_bytes, file.get())) visit({piece.get(), bytes});
  if (std::ferror(file.get()) != 0) throw failure();
}

std::string read_file(const std::string& path, std::size_t limit) {
  const auto check = [&](std::uintmax_t bytes) {
    if (bytes > limit) throw InputError({path}, fmt::format("the file is over the limit of {} MiB", limit >> 20));
  };
  std::string content;
  std::error_code no_size;
  if (const auto bytes = std::filesystem::file_size(path, no_size); !no_size) {
    check(bytes);
    content.reserve(bytes);
  }
  read_in_pieces(path, [&](std::string_view piece) {
    check(content.size() + piece.size());
    content += piece;
  });
  return content;
}

std::string read_text(const std::string& path, std::size_t limit) {
  std::string text = read_file(path, limit);
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  return text;
}

void write_file_atomically(const std::string& path, std::string_view content) {
  const auto failure = [&path](int error) {
    return JobError(fmt::format("cannot write {}: {}", path, std::strerror(error)));
  };
  std::error_code ignored;
  // Renaming over /dev/null, a pipe or a link would replace it rather than write to it.
  if (std::filesystem::is_other(path, ignored)) {
    if (!write_whole(path, "we", content)) throw failure(errno);
    return;
  }
  const std::string target =
      std::filesystem::is_symlink(path, ignored) ? std::filesystem::weakly_canonical(path).string() : path;
  const std::string partial = fmt::format("{}.{:08x}.part", target, std::random_device()());
  if (!write_whole(partial, "wxe", content) || std::rename(partial.c_str(), target.c_str()) != 0) {
    const int error = errno;
    std::filesystem::remove(partial, ignored);
    throw failure(error);
  }
}

std::string cache_folder() {
  if (auto folder = environment_variable("WARPFIT_CACHE")) return *folder;
  if (const auto folder = environment_variable("XDG_CACHE_HOME")) return *folder + "/warpfit";
  return environment_variable("HOME").value_or(".") + "/.cache/warpfit";
}

void remove_abandoned_temporary_folders() {
  const std::string prefix = temporary_prefix();
  std::error_code error;
  for (std::filesystem::directory_iterator entry(temporary_root(), error), end; !error && entry != end;
       entry.increment(error)) {
    if (!entry->path().filename().string().starts_with(prefix)) continue;
    const Descriptor folder(open_folder(entry->path()));
    struct stat status{};
    if (fstat(folder.number(), &status) != 0 || status.st_uid != geteuid()) continue;
    std::error_code ignored;
    if (flock(folder.number(), LOCK_EX | LOCK_NB) == 0) std::filesystem::remove_all(entry->path(), ignored);
  }
}

TemporaryFolder::TemporaryFolder() {
  static std::once_flag first;
  std::call_once(first, remove_abandoned_temporary_folders);
  // Until it is locked, another process may take the folder for an abandoned one and remove it.
  do {
    if (lock_ >= 0) close(lock_);
    path_ = temporary_root() / (temporary_prefix() + "XXXXXX");
    if (mkdtemp(path_.data()) == nullptr) {
      throw JobError(fmt::format("cannot make the temporary folder {}: {}; set TMPDIR", path_, std::strerror(errno)));
    }
    lock_ = open_folder(path_);
    flock(lock_, LOCK_EX);
  } while (access(path_.c_str(), F_OK) != 0);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
  close(lock_);
}

std::string TemporaryFolder::operator/(std::string_view name) const { return fmt::format("{}/{}", path_, name); }

}  // namespace warpfit
