# Renames thousands of files by a pattern.
mkdir photos
cd photos
touch trip{1..60}_{1..100}.JPEG
mmv 'trip*_*.*' '#2-of-#1.#l3'
ls -- *-of-*.jpeg | wc -l
ls | cksum
