# Prints the share of statements that ran, for each package and in all, from a coverage profile.
# Each suite lists a block again, as "file:span statements count", and one count above zero is enough.
NR > 1 {
	statements[$1] = $2
	if ($3 > 0) ran[$1] = 1
}

END {
	for (block in statements) {
		name = substr(block, length(module) + 1)
		sub(/\/[^\/]*$/, "", name)
		all[name] += statements[block]
		if (block in ran) reached[name] += statements[block]
	}
	for (name in all) {
		if (all[name] > 0) print row(reached[name], all[name], name) | "sort -b -k5"
		total += all[name]
		totalReached += reached[name]
	}
	close("sort -b -k5")
	if (total > 0) print row(totalReached, total, "total")
}

function row(part, whole, name) {
	return sprintf("%5.1f%% %6d of %6d  %s", 100 * part / whole, part, whole, name)
}
