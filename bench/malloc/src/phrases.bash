# Counts the words of a text by their endings, and wraps it into title-cased lines.
declare -A counts endings
wrapped=()

add_word() {
  local word=$1
  ((counts[$word]++ == 0)) && endings[${word: -2}]+=" $word"
  if ((${#line} + ${#word} > 60)); then
    wrapped+=("${line# }")
    line=
  fi
  line+=" ${word^}"
}

while read -ra words; do
  for word in "${words[@]}"; do add_word "$word"; done
done <"$1"

for ending in "${!endings[@]}"; do
  read -ra words <<<"${endings[$ending]}"
  echo "$ending ${#words[@]} ${words[-1]} ${counts[${words[0]}]}"
done
for ((i = 0; i < ${#wrapped[@]}; i += 100)); do echo "${wrapped[i]//[aeiou]/.}"; done
