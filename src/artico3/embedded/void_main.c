/* Stands before an application's `void main`, whose exit status would be arbitrary. */
void __real_main(int count, char** arguments, char** environment);

int __wrap_main(int count, char** arguments, char** environment) {
  __real_main(count, arguments, environment);
  return 0;
}
