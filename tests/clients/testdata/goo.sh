# Counts the ways to place queens, in the interpreter.
goo >transcript <<'END'
(df safe? (column placed distance)
  (or (nul? placed)
      (and (~= column (head placed))
           (~= distance (abs (- column (head placed))))
           (safe? column (tail placed) (+ distance 1)))))
(df queens (size placed)
  (if (= (len placed) size)
      1
      (fold (fun (sum column)
              (if (safe? column placed 1) (+ sum (queens size (pair column placed))) sum))
            0
            (range 0 < size))))
(msg out "solutions: %=\n" (map (fun (size) (queens size nil)) '(4 5 6 7)))
,quit
END
grep -o 'solutions: (.*)' transcript
