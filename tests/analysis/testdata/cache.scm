;; Usage: guile cache.scm EARLIER LATER
(use-modules (system foreign))

(define snapshot
  (pointer->procedure int (dynamic-func "tansu_snapshot" (dynamic-link)) '(*)))

(define archive (make-hash-table))

(for-each
 (lambda (path)
   (do ((i 0 (+ i 1))) ((= i 20000))
     (iota 20)
     (hash-set! archive (cons path i) (make-vector 40 i)))
   (unless (zero? (snapshot (string->pointer path)))
     (exit 1)))
 (cdr (command-line)))
