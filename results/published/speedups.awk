# Prints the speedups of BenchmarkVersusSerial as a Markdown table.
/^cpu: / { cpu = substr($0, 6) }
/^BenchmarkVersusSerial/ {
	split($1, name, /\/(op|size|pool)=/)
	row = name[2]; size = name[3]
	sub(/\/input=/, ", ", row)
	if (!(row in hasRow)) { hasRow[row]; rows[++rowCount] = row }
	if (!(size in hasSize)) { hasSize[size]; sizes[++sizeCount] = size }
	# The limit is 10% plus 1 µs over the serial time. $3 is the time, $5 its excess, and $7 the speedup.
	text = sprintf($5 > 0.1 * ($3 - $5) + 1000 ? "**%.2g**" : "%.2g", $7)
	cells[row, size] = name[4] ~ /^common/ ? text : cells[row, size] " / " text
}
END {
	header = "| call, input |"; rule = "|---|"
	for (j = 1; j <= sizeCount; j++) { header = header " " sizes[j] " |"; rule = rule "--:|" }
	print header "\n" rule
	for (i = 1; i <= rowCount; i++) {
		line = "| " rows[i] " |"
		for (j = 1; j <= sizeCount; j++) line = line " " cells[rows[i], sizes[j]] " |"
		print line
	}
	print "\nMeasured on: " cpu "."
}
