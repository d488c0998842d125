/* Linked with an application. On a board its data files are copied beside it. Here it runs in the
 * caller's folder, so what it reads and does not find there is looked for in the project's folders,
 * COTENANT_A3_FOLDERS. Nothing is ever written in those. */
#define _GNU_SOURCE
#undef _FILE_OFFSET_BITS
#undef _TIME_BITS
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LIBC(function) ((__typeof__(function)*)dlsym(RTLD_NEXT, #function))

/* An application's own function of the same name wins. */
#define REPLACEMENT __attribute__((weak))

static int exists(const char* path) { return faccessat(AT_FDCWD, path, F_OK, 0) == 0; }

/* Returns `path`, or `found` after writing another there. */
static const char* locate(const char* path, int only_reads, char found[PATH_MAX]) {
  static const char* const folders[] = {COTENANT_A3_FOLDERS};
  static char has_told;
  const int cause = errno;
  if (only_reads && path != NULL && path[0] != '/' && path[0] != '\0' && !exists(path)) {
    for (size_t i = 0; i < sizeof folders / sizeof *folders && path != found; ++i) {
      if (snprintf(found, PATH_MAX, "%s/%s", folders[i], path) >= PATH_MAX || !exists(found))
        continue;
      if (!__atomic_test_and_set(&has_told, __ATOMIC_RELAXED))
        fprintf(stderr, "artico3: %s is not in this folder, so %s is read\n", path, found);
      path = found;
    }
  }
  errno = cause;
  return path;
}

#define REPLACE_FOPEN(function)                                                             \
  REPLACEMENT FILE* function(const char* path, const char* mode) {                          \
    char found[PATH_MAX];                                                                   \
    return LIBC(function)(locate(path, mode[0] == 'r' && !strchr(mode, '+'), found), mode); \
  }
REPLACE_FOPEN(fopen)
REPLACE_FOPEN(fopen64)

#define REPLACE_OPEN(function)                                                      \
  REPLACEMENT int function(const char* path, int flags, ...) {                      \
    char found[PATH_MAX];                                                           \
    va_list rest;                                                                   \
    va_start(rest, flags);                                                          \
    const int creates = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE; \
    const mode_t mode = creates ? va_arg(rest, mode_t) : 0;                         \
    va_end(rest);                                                                   \
    const int only_reads = (flags & (O_ACCMODE | O_CREAT | O_TRUNC)) == O_RDONLY;   \
    return LIBC(function)(locate(path, only_reads, found), flags, mode);            \
  }
REPLACE_OPEN(open)
REPLACE_OPEN(open64)

REPLACEMENT DIR* opendir(const char* path) {
  char found[PATH_MAX];
  return LIBC(opendir)(locate(path, 1, found));
}

/* A program that is told of a folder would not make it, and could then not write there. */
static const char* locate_file(const char* path, int only_reads, char found[PATH_MAX]) {
  struct stat64 facts;
  const char* const located = locate(path, only_reads, found);
  if (located == path || fstatat64(AT_FDCWD, located, &facts, 0) != 0) return path;
  return S_ISDIR(facts.st_mode) ? path : located;
}

REPLACEMENT int access(const char* path, int mode) {
  char found[PATH_MAX];
  return faccessat(AT_FDCWD, locate_file(path, (mode & W_OK) == 0, found), mode, 0);
}

REPLACEMENT int stat(const char* path, struct stat* facts) {
  char found[PATH_MAX];
  return fstatat(AT_FDCWD, locate_file(path, 1, found), facts, 0);
}

REPLACEMENT int stat64(const char* path, struct stat64* facts) {
  char found[PATH_MAX];
  return fstatat64(AT_FDCWD, locate_file(path, 1, found), facts, 0);
}
