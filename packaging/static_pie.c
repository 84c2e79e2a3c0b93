/* pkg-config cannot leave the run path out of a static link, and glibc crashes
 * before main in a static-pie program that has one. So `pkg-config --static`
 * links this in front of glibc's start-up, to hide the run path from it.
 *
 * Nothing is relocated yet and there is no TLS: call nothing, and use no data. */
#include <elf.h>
#include <stddef.h>

extern const Elf64_Ehdr __ehdr_start __attribute__((visibility("hidden")));

int __real___libc_start_main(void *main, int argc, char **argv, void *init, void *fini, void *loader_fini,
                             void *stack_end);

/* Returns the dynamic section if the program has one but has no loader. */
static Elf64_Dyn *dynamic_section_of_static_pie(void) {
  char *base = (char *)&__ehdr_start;
  const Elf64_Phdr *segments = (const Elf64_Phdr *)(base + __ehdr_start.e_phoff);
  Elf64_Dyn *section = NULL;
  for (int i = 0; i < __ehdr_start.e_phnum; i++) {
    if (segments[i].p_type == PT_INTERP)
      return NULL;
    if (segments[i].p_type == PT_DYNAMIC && __ehdr_start.e_type == ET_DYN)
      section = (Elf64_Dyn *)(base + segments[i].p_vaddr);
  }
  return section;
}

__attribute__((visibility("hidden"))) int __wrap___libc_start_main(void *main, int argc, char **argv, void *init,
                                                                   void *fini, void *loader_fini, void *stack_end) {
  for (Elf64_Dyn *entry = dynamic_section_of_static_pie(); entry != NULL && entry->d_tag != DT_NULL; entry++) {
    if (entry->d_tag == DT_RUNPATH || entry->d_tag == DT_RPATH)
      entry->d_tag = DT_CHECKSUM; /* a tag that nothing reads */
  }
  return __real___libc_start_main(main, argc, argv, init, fini, loader_fini, stack_end);
}
