# All that building and running warpfit takes, for a cluster where you are not root. See docs/install.md.
name: warpfit
channels:
  - conda-forge
  - nodefaults
dependencies:
  # The compiler also builds kernels for the cpu device. CUDA 12 accepts g++ up to 13.
  - gcc 13.*
  - gxx 13.*
  - cmake >=3.22,<4
  - ninja
  - pkg-config
  - cereal
  - cli11
  - eigen
  - fmt 10.*
  - libboost-devel
  # Optional: libclang and its headers, which tell the types of a kernel.
  - clangdev >=17
  - nlohmann_json
  - sqlite >=3.36
  - tomlplusplus
  - xxhash
  - zlib
