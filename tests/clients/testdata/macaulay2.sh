# Computes a Groebner basis, a free resolution and a primary decomposition.
cat >algebra.m2 <<'END'
R = ZZ/32003[x_0..x_5];
cyclic = ideal apply(1..5, d -> sum(6, i -> product(d, j -> x_((i + j) % 6)))) + ideal(product gens R - 1);
print(numgens source gens gb cyclic, degree cyclic);

S = QQ[y_0..y_7];
curve = minors(2, matrix table(2, 7, (i, j) -> y_(i + j)));
print betti res curve;
print toString sort apply(primaryDecomposition ideal(y_0^2*y_1, y_1*y_2^3 - y_0*y_3, y_2*y_3), degree);
print sum(20, i -> #tally apply(partitions 28, p -> conjugate p));
END
M2 --script algebra.m2
