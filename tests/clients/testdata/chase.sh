# Follows chains of symbolic links through folders.
mkdir step{0..30}
touch step0/link
for i in {1..30}; do
  ln -s "../step$((i - 1))/link" "step$i/link"
done
for _ in {1..100}; do
  printf '%s\n' step*/link
done | xargs chase --verbose | sed "s|$(pwd -P)||g" | cksum
chase step30/link | sed "s|$(pwd -P)||"
