# Learns which word follows which, and writes the likeliest chains.
{
  for (i = 1; i < NF; i++) follows[$i][$(i + 1)]++
  shapes[gensub(/[a-z]+/, "w", "g")]++
}

END {
  PROCINFO["sorted_in"] = "@ind_str_asc"
  for (word in follows) {
    best = 0
    for (next_word in follows[word])
      if (follows[word][next_word] > best) best = follows[word][likeliest[word] = next_word]
  }
  for (word in likeliest) {
    if (++seen % 200) continue
    chain = word
    for (i = 0; i < 8 && word in likeliest; i++) chain = chain " " (word = likeliest[word])
    print chain
  }
  for (shape in shapes) print length(shape), shapes[shape]
}
