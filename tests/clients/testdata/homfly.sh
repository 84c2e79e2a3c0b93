# Computes the HOMFLY polynomials of torus knots.
cc -O2 -Wall -Wextra -Werror -o homfly "$(dirname "$0")/homfly.c" -lhomfly
./homfly
