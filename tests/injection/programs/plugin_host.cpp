// Usage: plugin_host WORD... It opens plug-ins while it runs, as Python does.
//   plugin=FILE, global_plugin=FILE   opens one, whose symbols are private or for all; the next words go to it
//   crash                             ends by SIGKILL
//   KEY=VALUE, KEY                    a step of the plug-in
#include <dlfcn.h>

#include <csignal>
#include <cstdio>
#include <span>
#include <string>

int main(int argc, char** argv) {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  void (*step)(const char* key, const char* value) = nullptr;
  for (const std::string word : std::span(argv + 1, argv + argc)) {
    const std::string key = word.substr(0, word.find('='));
    const std::string value = word.substr(word.find('=') + 1);
    if (key == "crash") std::raise(SIGKILL);
    if (key == "plugin" || key == "global_plugin") {
      void* plugin = dlopen(value.c_str(), RTLD_NOW | (key == "plugin" ? RTLD_LOCAL : RTLD_GLOBAL));
      if (plugin == nullptr) return std::puts(dlerror());
      step = reinterpret_cast<decltype(step)>(dlsym(plugin, "step"));
    } else if (step != nullptr) {
      step(key.c_str(), value.c_str());
    }
  }
}
