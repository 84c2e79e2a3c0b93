/* A library that the safety programs load after they have started. */

__thread void *volatile plugin_places[64];

/* Not dlsym on the variable: that would not use the TLS model that the library was built with. */
void *volatile *thread_local_places(void) {
  return plugin_places;
}

/* A program defines this to run code inside dlopen and dlclose. */
extern void inside_loader(void) __attribute__((weak));

__attribute__((constructor, destructor)) static void call_program(void) {
  if (inside_loader)
    inside_loader();
}
