/* Sorts 2,048 integers with the built-in kernel `merge`, through the C API. */
#include <cotenant/cotenant.h>
#include <stdio.h>
#include <stdlib.h>

enum { kCount = 2048 };

static void check(cotenant_status status) {
  if (status == COTENANT_OK) return;
  fprintf(stderr, "%s\n", cotenant_last_error());
  exit(1);
}

int main(void) {
  const size_t bytes = kCount * sizeof(int32_t);
  cotenant_client* client;
  cotenant_kernel* merge;
  cotenant_buffer* input;
  cotenant_buffer* output;
  check(cotenant_connect(NULL, &client));
  check(cotenant_kernel_find(client, "merge", &merge));
  check(cotenant_buffer_create(client, bytes, &input));
  check(cotenant_buffer_create(client, bytes, &output));

  int32_t* values = cotenant_buffer_data(input);
  for (int i = 0; i < kCount; ++i) values[i] = kCount - i;

  const cotenant_arg args[] = {{input, 0, bytes}, {output, 0, bytes}};
  cotenant_job* job;
  check(cotenant_submit(merge, args, 2, NULL, &job));
  check(cotenant_wait(job, COTENANT_FOREVER, NULL));

  const int32_t* sorted = cotenant_buffer_data(output);
  printf("from %d to %d\n", sorted[0], sorted[kCount - 1]);
  cotenant_disconnect(client);
  return 0;
}
