# The best customers, and what each month's notes talk about.
(group_by(.customer)
  | map({customer: .[0].customer, spent: (map(.item.price) | add), items: (map(.item.name) | unique | length)})
  | sort_by(-.spent)[:20][]),
(group_by(.month)[]
  | {month: .[0].month, words: ([.[].note | split(" ")[]] | unique | length), bytes: (tojson | length)})
