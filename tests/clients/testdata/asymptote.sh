# Draws the contours of a function and a recursive curve.
cat >figure.asy <<'END'
import contour;
import graph;
size(400);

real height(real x, real y) { return sin(3x) * cos(2y) + x * y / 4; }
guide[][] levels = contour(height, (-2, -2), (2, 2), uniform(-1, 1, 12), 100, operator ..);
draw(levels, blue);

pair[] dragon(pair a, pair b, int depth) {
  if (depth == 0) return new pair[] {a};
  pair corner = (a + b) / 2 + I * (b - a) / 2;
  return concat(dragon(a, corner, depth - 1), reverse(dragon(b, corner, depth - 1)));
}
pair[] points = dragon((-1, 0), (1, 0), 13);
draw(operator --(...points), red);
write(levels.length, points.length);
END
asy -noView -tex none -f eps figure.asy
grep -v '^%%CreationDate' figure.eps | cksum
