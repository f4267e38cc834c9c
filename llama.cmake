# The Makefile has CMake read this inside llama.cpp's project. llama-cpp-python forces the cached
# option on, though it never loads that library, so only a plain variable can turn it off.
set(LLAMA_BUILD_COMMON OFF)
