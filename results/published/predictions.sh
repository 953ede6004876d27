#!/bin/sh
# Prints the saved predictions as one Markdown table, with a row for each file.
echo '| workload | threshold | parallelism | predicted on 2 | on 8 | on 32 | on 128 |'
echo '|---|--:|--:|--:|--:|--:|--:|'
for file in $(LC_ALL=C ls predict-*.csv); do
	name=${file#predict-}
	LC_ALL=C awk -F, -v name="${name%.csv}" '
		NR == 2 { printf "| `%s` | %s | %.0f |", name, $1, $3 }
		NR >= 2 { printf " %.1f–%.1f |", $4, $5 }
		END { print "" }' "$file"
done
