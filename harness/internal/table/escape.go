package table

import (
	"strconv"
	"strings"
	"unicode"
)

// EscapeUnprintable spells out control characters, so that a name from a file cannot
// move a terminal's cursor, change its colours or reorder a line.
func EscapeUnprintable(s string) string {
	isUnprintable := func(r rune) bool { return !unicode.IsGraphic(r) && !unicode.Is(unicode.Join_Control, r) }
	s = strings.ToValidUTF8(s, "\ufffd")
	if !strings.ContainsFunc(s, isUnprintable) {
		return s
	}
	var b strings.Builder
	for _, r := range s {
		if isUnprintable(r) {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

var markdownEscaper = strings.NewReplacer(
	`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "|", `\|`, "~", `\~`, "$", `\$`, "#", `\#`,
	"<", "&lt;", ">", "&gt;", "&", "&amp;", "://", `\://`, "www.", `www\.`)

func escapeMarkdown(s string) string { return markdownEscaper.Replace(EscapeUnprintable(s)) }

// escapeCSV keeps a spreadsheet from taking a name for a formula.
func escapeCSV(s string) string {
	s = EscapeUnprintable(s)
	if start := strings.TrimSpace(s); start != "" && strings.ContainsRune("=+-@", rune(start[0])) {
		return "'" + s
	}
	return s
}
