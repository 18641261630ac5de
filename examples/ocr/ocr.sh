#!/bin/sh
# Usage: ocr.sh INPUT OUTPUT RESULT UNITS. The exit codes are ocrmypdf's.
set -eu

ocrmypdf --plugin "$(dirname "$0")/progress.py" --skip-text --output-type pdf "$1" "$2"

pages=$(pdfinfo "$2" | awk '/^Pages:/ { n = $2 } END { print n }') # the last such line, since a title could forge one
echo "{\"pages\": $pages}" > "$3"
echo "$pages" > "$4"
