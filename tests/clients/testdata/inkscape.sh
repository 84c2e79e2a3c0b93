# Edits a drawing of many shapes, measures them, and renders the result.
awk 'BEGIN {
  print "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"600\" height=\"600\">"
  for (i = 0; i < 1500; i++)
    printf "<g id=\"g%d\" transform=\"rotate(%d 300 300)\"><rect id=\"r%d\" x=\"%d\" y=\"%d\" width=\"30\" height=\"9\" rx=\"3\" fill=\"#%06x\"/></g>\n",
      i, i * 7 % 360, i, i * 37 % 500, i * 91 % 500, i * 9973 % 16777216
  print "</svg>"
}' >drawing.svg
inkscape drawing.svg --actions='select-all:all;object-to-path;transform-rotate:10' --export-plain-svg --export-filename=edited.svg
inkscape edited.svg --query-all | cksum
inkscape edited.svg --export-filename=edited.png
grep -c '<path' edited.svg
cksum edited.svg edited.png
