;; Fills a hash table, and writes a snapshot to the file that its argument names.
(use-modules (system foreign))

(define cache (make-hash-table))
(do ((i 0 (+ i 1))) ((= i 30000))
  (hash-set! cache i (list (make-string 200 #\x) (make-vector 10 i))))

(define snapshot (pointer->procedure int (dynamic-func "tansu_snapshot" (dynamic-link)) '(*)))
(exit (snapshot (string->pointer (cadr (command-line)))))
