// One run of libclang: what it is given, and what it answers. Both cross a process boundary.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "frontend/declarations.hpp"
#include "frontend/survey.hpp"
#include "source/prelude.hpp"

namespace warpfit::frontend {

struct ParseJob {
  Language language = Language::cuda;
  VendorHeaders vendor = VendorHeaders::cuda;
  SourceFile source;  // With its defines in front.
  std::vector<SourceFile> headers;
  std::vector<std::string> arguments;  // The user's include folders and options, as clang spells them.
  std::string toolkit_include;         // The vendor's headers. Empty where they are not installed.
  std::vector<std::string> types;
  std::vector<std::string> kernels;
  std::vector<std::string> symbols;
  std::vector<std::string> define_names;
  bool used_variables = false;
  bool survey = false;
  std::vector<std::string> compiler_macros;
  bool other_users = false;
  std::vector<CopiedLine> copied_lines;  // Of `source.text`.

  bool reads_bodies() const { return used_variables || survey || other_users; }
};

struct ParseResult {
  Declarations declarations;
  std::vector<std::string> relevant_defines;  // Those whose values could change `declarations`.
  // The headers that were read, the places where a missing one could be installed, and libclang itself.
  std::vector<std::string> files;
  bool complete = false;  // Every header was found, and every name resolved.
  Survey survey;
};

// A result, and the programs and questions for which it holds.
struct CachedAnswer {
  ParseResult result;
  ParseJob question;  // Without its text.
  std::map<std::string, std::string> macros;
  std::vector<std::pair<std::string, std::string>> file_stamps;
};

inline constexpr std::string_view undefined_macro = "#undef";
// Each macro that reaches the source from its defines or its options, with its value or else undefined_macro.
std::map<std::string, std::string> given_macros(const Program& program);
ParseJob make_parse_job(const Program& program, const DeclarationRequest& request);
// In a child process, where the program has called serve_front_end(). Never throws: see Declarations::unavailable.
ParseResult run_parse_job(const ParseJob& job);
// In this process. Throws LibraryError or JobError.
ParseResult parse_with_libclang(const ParseJob& job);

// For ParseJob, ParseResult and a vector of CachedAnswer. Decoding throws JobError where the bytes are damaged.
template <class Message>
std::string encode(const Message& message);
template <class Message>
Message decode(std::string_view bytes);

}  // namespace warpfit::frontend
