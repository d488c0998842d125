#!/usr/bin/env bash
# Installs a build, then builds the examples against it with CMake and with pkg-config, and runs them.
set -euo pipefail
build=$1 source=$2 python=${3-}
work=$(mktemp -d)
export COTENANT_SOCKET=$work/socket
trap '"$work/prefix/bin/cotenant" down; rm -rf "$work"' EXIT

cmake --install "$build" --prefix "$work/prefix"
cd "$work"
cp "$source"/examples/sort.c "$source"/examples/sort.cpp .
cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.22)
project(outside CXX)
set(CMAKE_CXX_STANDARD 20)
find_package(cotenant 0.1 REQUIRED)
add_executable(sort_cpp sort.cpp)
target_link_libraries(sort_cpp PRIVATE cotenant::cotenant)
END
cmake -G Ninja -B out -DCMAKE_PREFIX_PATH="$work/prefix"
cmake --build out

pc_folder=$(dirname "$(find prefix -name cotenant.pc)")
read -ra flags <<<"$(PKG_CONFIG_PATH=$pc_folder pkg-config --cflags --libs cotenant)"
cc -std=c99 -Wall -Werror sort.c "${flags[@]}" -Wl,-rpath,"$work/$pc_folder/.." -o sort_c

prefix/bin/cotenant-locate --help | grep -q -e --map
prefix/bin/cotenant up --state state
[[ $(./sort_c) == "from 1 to 2048" ]]
[[ $(out/sort_cpp) == "100 lists;"* ]]
if [[ -n $python ]]; then
  export PYTHONPATH=$work/prefix/lib/python3/dist-packages
  [[ $("$python" "$source/examples/farm/farm.py") == "the tone is at 440"* ]]
fi
