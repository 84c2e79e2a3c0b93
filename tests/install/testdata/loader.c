/* Runs the churn in ./plugin.so, which holds the only collector in the process. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

static void *or_exit(void *result) {
  if (result == NULL) {
    fprintf(stderr, "%s\n", dlerror());
    exit(1);
  }
  return result;
}

static void call(void *library, const char *name) {
  ((void (*)(void))or_exit(dlsym(library, name)))();
}

int main(void) {
  void *plugin = or_exit(dlopen("./plugin.so", RTLD_NOW));
  call(plugin, "churn");
  call(plugin, "report_success");
  return 0;
}
