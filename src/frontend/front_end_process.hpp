// Lets a program run libclang in child processes, so that a parse that crashes or hangs cannot take it along.
#pragma once

namespace warpfit {

// Call it first in main(). In such a child it does the parse and exits. Otherwise it notes that this program can be
// started as one, and returns. A program that never calls it parses in its own process.
void serve_front_end(int argc, char** argv);

}  // namespace warpfit
