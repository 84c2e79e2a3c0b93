# Asks about a made-up package database. It only reads, and never sees the system's.
awk 'BEGIN {
  for (i = 1; i <= 6000; i++) {
    printf "Package: p%d\nStatus: install ok installed\nPriority: optional\nSection: misc\nVersion: 1\n", i
    if (i <= 2000) printf "Depends: p%d (>= 1), p%d | p%d\n", 2 * i, 2 * i + 1, 3 * i
    printf "Description: package %d\n\n", i
  }
}' >status
touch available config
printf '%s\n' p5 p7 >keepers
ask() {
  debfoster --config config --keeperfile keepers --option DpkgStatus=status --option DpkgAvailable=available "$@"
}
ask --show-depends p7 | wc -w
ask --show-dependents p448
ask --show-orphans | cksum
