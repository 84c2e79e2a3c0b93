# Compiles and runs the Guile benchmark with the older Guile.
guile-2.2 "$(dirname "$0")/../../../bench/clients/src/algebra.scm"
