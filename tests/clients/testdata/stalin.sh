# Compiles a Scheme program and runs it. The compiler and its product both use libgc.
cat >permute.sc <<'END'
(define (insertions x items)
  (if (null? items)
      (list (list x))
      (cons (cons x items)
            (map (lambda (rest) (cons (car items) rest)) (insertions x (cdr items))))))

(define (permutations items)
  (if (null? items)
      '(())
      (let gather ((rest (permutations (cdr items))) (all '()))
        (if (null? rest)
            all
            (gather (cdr rest) (append (insertions (car items) (car rest)) all))))))

(let ((all (permutations '(1 2 3 4 5 6 7 8 9))))
  (write (list (length all) (list-ref all 123456)))
  (newline))
END
stalin -On -k -copt -w permute.sc
cksum permute.c
./permute
