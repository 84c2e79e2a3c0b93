#include <stdio.h>
#include <tansu.h>

int main(void) {
  puts(tansu_version());
  return 0;
}
