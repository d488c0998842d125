/* Preloaded into a program under qemu-user, so that it can start other programs of its own
 * processor, itself among them. qemu hands exec to the host's kernel, which would need a
 * binfmt_misc handler for that: a setting of the whole machine. EMULATOR is qemu's command line. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

extern const ElfW(Ehdr) own_header __asm__("__ehdr_start") __attribute__((visibility("hidden")));

static int (*real_execvpe)(const char*, char* const[], char* const[]);

__attribute__((constructor)) static void prepare(void) {
  real_execvpe = dlsym(RTLD_NEXT, "execvpe");
  /* The host's programs cannot load this library, and EMULATOR names it again. */
  unsetenv("LD_PRELOAD");
}

static bool needs_emulator(const char* path) {
  if (strchr(path, '/') == NULL || access(path, X_OK) != 0) return false;
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  ElfW(Ehdr) header;
  const bool is_whole = read(file, &header, sizeof header) == sizeof header;
  close(file);
  return is_whole && memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
         header.e_machine == own_header.e_machine;
}

/* It runs between fork and exec, so it must not allocate. */
int execvpe(const char* file, char* const argv[], char* const envp[]) {
  /* qemu answers this with the emulated program. To the next qemu, it would mean qemu. */
  char own_path[PATH_MAX] = {0};
  if (strcmp(file, "/proc/self/exe") == 0 && readlink(file, own_path, sizeof own_path - 1) > 0) {
    file = own_path;
  }
  if (!needs_emulator(file)) return real_execvpe(file, argv, envp);

  const char* prefix[] = {EMULATOR, "-0", argv[0], file};
  size_t count = 0;
  while (argv[count] != NULL) ++count;
  char* command[sizeof prefix / sizeof *prefix + count];
  memcpy(command, prefix, sizeof prefix);
  memcpy(command + sizeof prefix / sizeof *prefix, argv + 1, count * sizeof *argv);
  return execve(command[0], command, envp);
}

int execvp(const char* file, char* const argv[]) { return execvpe(file, argv, environ); }
