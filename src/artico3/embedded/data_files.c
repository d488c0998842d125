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
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#define LIBC(function) ((__typeof__(function)*)dlsym(RTLD_NEXT, #function))

/* An application's own function of the same name wins. */
#define REPLACEMENT __attribute__((weak))

static int exists(const char* path) { return faccessat(AT_FDCWD, path, F_OK, 0) == 0; }

/* Whether only the project has `path`, which is then `found`. */
static int is_in_project(const char* path, char found[PATH_MAX]) {
  static const char* const folders[] = {COTENANT_A3_FOLDERS};
  if (path == NULL || path[0] == '/' || path[0] == '\0' || exists(path)) return 0;
  for (size_t i = 0; i < sizeof folders / sizeof *folders; ++i) {
    if (snprintf(found, PATH_MAX, "%s/%s", folders[i], path) < PATH_MAX && exists(found)) return 1;
  }
  return 0;
}

/* Returns `path`, or `found` after writing another there. */
static const char* locate(const char* path, int only_reads, char found[PATH_MAX]) {
  static char has_told;
  const int cause = errno;
  if (only_reads && is_in_project(path, found)) {
    if (!__atomic_test_and_set(&has_told, __ATOMIC_RELAXED))
      fprintf(stderr, "artico3: %s is not in this folder, so %s is read\n", path, found);
    path = found;
  }
  errno = cause;
  return path;
}

static void copy_file(const char* from, const char* to) {
  const int in = openat(AT_FDCWD, from, O_RDONLY | O_CLOEXEC);
  if (in < 0) return;
  const int out = openat(AT_FDCWD, to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  ssize_t sent = out < 0 ? -1 : 1;
  while (sent > 0) sent = sendfile(out, in, NULL, 1 << 20);
  if (out >= 0 && sent < 0) unlinkat(AT_FDCWD, to, 0);
  if (out >= 0) close(out);
  close(in);
}

/* Makes those folders of `path` that only the project has, and copies a file that is read too. */
static void prepare_to_write(const char* path, int also_reads, char found[PATH_MAX]) {
  char folder[PATH_MAX];
  const int cause = errno;
  if (path == NULL || snprintf(folder, PATH_MAX, "%s", path) >= PATH_MAX) return;
  for (char* slash = strchr(folder, '/'); slash != NULL; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    if (is_in_project(folder, found)) mkdirat(AT_FDCWD, folder, 0777);
    *slash = '/';
  }
  if (also_reads && is_in_project(path, found)) copy_file(found, path);
  errno = cause;
}

static const char* locate_stream(const char* path, const char* mode, char found[PATH_MAX]) {
  const int only_reads = mode[0] == 'r' && !strchr(mode, '+');
  if (!only_reads) prepare_to_write(path, mode[0] == 'r', found);
  return locate(path, only_reads, found);
}

#define REPLACE_FOPEN(function, again)                                        \
  REPLACEMENT FILE* function(const char* path, const char* mode) {            \
    char found[PATH_MAX];                                                     \
    return LIBC(function)(locate_stream(path, mode, found), mode);            \
  }                                                                           \
  REPLACEMENT FILE* again(const char* path, const char* mode, FILE* stream) { \
    char found[PATH_MAX];                                                     \
    return LIBC(again)(locate_stream(path, mode, found), mode, stream);       \
  }
REPLACE_FOPEN(fopen, freopen)
REPLACE_FOPEN(fopen64, freopen64)

#define REPLACE_OPEN(function)                                                      \
  REPLACEMENT int function(const char* path, int flags, ...) {                      \
    char found[PATH_MAX];                                                           \
    va_list rest;                                                                   \
    va_start(rest, flags);                                                          \
    const int creates = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE; \
    const mode_t mode = creates ? va_arg(rest, mode_t) : 0;                         \
    va_end(rest);                                                                   \
    const int only_reads = (flags & (O_ACCMODE | O_CREAT | O_TRUNC)) == O_RDONLY;   \
    const int updates = (flags & (O_ACCMODE | O_EXCL | O_TRUNC)) == O_RDWR;         \
    if (!only_reads) prepare_to_write(path, updates, found);                        \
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
