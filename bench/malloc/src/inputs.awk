# Prints `count` records in a `format`: lines of text, orders as csv or json, or commits for git fast-import.

# The products stay below 2^53, so every awk gives the same numbers.
function random(limit) {
  seed = seed * 48271 % 2147483647
  return seed % limit
}

# As in real text, a few words are common and most are rare.
function word() { return words[random(1 + random(1 + random(vocabulary)))] }

function sentence(    text, left) {
  text = word()
  for (left = 3 + random(12); left > 0; left--) text = text " " word()
  return text
}

function order(id, layout) {
  printf layout, id, word(), 1 + random(12), word(), 1 + random(5000), sentence()
}

function commit(number,    file, line, edits, text, message) {
  file = number % 12
  for (edits = number <= 12 ? 300 : 12; edits > 0; edits--) lines[file, random(300)] = sentence()
  for (line = 0; line < 300; line++) text = text lines[file, line] "\n"
  message = sentence()
  printf "commit refs/heads/main\ncommitter Bench <bench@example.org> %d +0000\n", 1e9 + number * 3600
  printf "data %d\n%s\nM 644 inline part%d.txt\ndata %d\n%s\n", length(message), message, file, length(text), text
}

BEGIN {
  seed = 1
  vocabulary = 20000
  kinds = split("ka mo ru shi ta ne yo hi su wa ki ro mi zu be go", syllables)
  for (i = 0; i < vocabulary; i++)
    for (left = 2 + random(4); left > 0; left--) words[i] = words[i] syllables[1 + random(kinds)]

  if (format == "csv") print "id,customer,month,item,price,note"
  for (i = 1; i <= count; i++) {
    if (format == "text") print sentence()
    if (format == "csv") order(i, "%d,%s,%d,%s,%d,%s\n")
    if (format == "json") order(i, "{\"id\":%d,\"customer\":\"%s\",\"month\":%d,\"item\":{\"name\":\"%s\",\"price\":%d},\"note\":\"%s\"}\n")
    if (format == "git") commit(i)
  }
}
