package table

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"io"
	"iter"
	"math"
	"strconv"
)

// formatPlainNumber spells a whole number in full and any other with nine
// significant digits, never with an exponent. An unknown one is empty.
func formatPlainNumber(v float64) string {
	if math.IsNaN(v) || math.IsInf(v, 0) {
		return ""
	}
	if v != math.Trunc(v) {
		v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', 9, 64), 64)
	}
	return strconv.FormatFloat(v, 'f', -1, 64)
}

func writeCSV(w io.Writer, columns []string, rows iter.Seq[[]Cell]) error {
	out := csv.NewWriter(w)
	fields := make([]string, len(columns))
	for i, name := range columns {
		fields[i] = escapeCSV(name)
	}
	if err := out.Write(fields); err != nil {
		return err
	}
	for row := range rows {
		for i, c := range row {
			if c.isNumeric {
				fields[i] = formatPlainNumber(c.value)
			} else {
				fields[i] = escapeCSV(c.Text)
			}
		}
		if err := out.Write(fields); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}

// writeJSON writes an object a line, with its keys in the order of the columns.
func writeJSON(w io.Writer, columns []string, rows iter.Seq[[]Cell]) error {
	out := bufio.NewWriter(w)
	keys := make([]string, len(columns))
	for i, name := range columns {
		keys[i] = quoteJSON(name) + ":"
	}
	out.WriteString("[")
	separator := "\n"
	for row := range rows {
		out.WriteString(separator + "{")
		for i, c := range row {
			if i > 0 {
				out.WriteByte(',')
			}
			out.WriteString(keys[i])
			out.WriteString(c.formatJSON())
		}
		out.WriteByte('}')
		separator = ",\n"
	}
	out.WriteString("\n]\n")
	return out.Flush()
}

func (c Cell) formatJSON() string {
	if c.isNumeric {
		if number := formatPlainNumber(c.value); number != "" {
			return number
		}
	} else if c.Text != "" {
		return quoteJSON(c.Text)
	}
	return "null"
}

func quoteJSON(s string) string {
	text, _ := json.Marshal(s) // a string always encodes
	return string(text)
}
