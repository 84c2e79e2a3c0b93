# Runs a program on GCC's collected Objective-C runtime, whose instances are explicitly typed.
gcc -std=gnu11 -O2 -Wall -Wextra -Werror -o objc "$(dirname "$0")/objc.m" -lobjc_gc
./objc
