#!/usr/bin/env bash
# check_pure.sh NM ARCHIVE: the archive calls on no clock, thread, I/O or outside randomness.
set -euo pipefail

clock='time|times|clock|clock_(gettime|nanosleep)|gettimeofday|timespec_get|u?sleep|nanosleep|timer(fd)?_.*'
thread='(pthread|thrd|mtx|cnd|sem|sched|omp|GOMP)_.*|v?fork|clone|exec[lv]p?e?|posix_spawnp?|system'
file='(f|fd|p)?open(at|dir)?|creat|p?(read|write)v?|f?close|[fl]?stat|ioctl|fcntl|mmap|syscall|dlopen'
stdio='std(in|out|err)|v?[fd]?printf|v?f?scanf|f?put(s|c|char)|f?get(s|c|char)|fread|fwrite|fflush|perror'
network='socket|connect|accept4?|(send|recv)(to|from|msg)?|p?poll|p?select|epoll_.*'
surroundings='getenv|getpid|s?rand(om)?|getrandom|getentropy'
# The C library has fortified and large-file forms of many functions.
c_symbol="(__|__isoc[0-9]+_)?($clock|$thread|$file|$stdio|$network|$surroundings)(64)?(_chk|_2)?"
cpp_symbol='std::(chrono::.*::now|j?thread|this_thread|condition_variable|__future_base|random_device'
cpp_symbol+='|w?(cin|cout|cerr|clog)$|basic_(filebuf|[io]?fstream)|filesystem)|fmt::.*::v?print|ct::os::'

# Lines become "object symbol".
symbols=$("$1" --undefined-only --demangle --print-file-name "$2" | sed -E 's/^.*:([^:]+\.o): +[Uwv] /\1 /')
[[ -n $symbols ]] || { echo "$2 names no symbols, so nothing was checked" && exit 1; }

if grep -E "^[^ ]+ ($c_symbol\$|$cpp_symbol)" <<<"$symbols"; then
  echo "$2 must be pure: pass time, randomness and data in"
  exit 1
fi
