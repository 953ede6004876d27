// Package table formats results as text, Markdown, CSV and JSON.
package table

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	pretty "github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"
)

// A Format is a value of --format. A *Format is a flag.
type Format string

const (
	Text     Format = "text"
	Markdown Format = "markdown"
	CSV      Format = "csv"
	JSON     Format = "json"
)

func (f *Format) String() string { return string(*f) }

// Type names the flag's value in help.
func (f *Format) Type() string { return "text|markdown|csv|json" }

// Set takes a format's name in any letter case.
func (f *Format) Set(name string) error {
	format := Format(strings.ToLower(strings.TrimSpace(name)))
	if format == "md" {
		format = Markdown
	}
	if !slices.Contains([]Format{Text, Markdown, CSV, JSON}, format) {
		return fmt.Errorf("no such format; there are: text, markdown, csv, json")
	}
	*f = format
	return nil
}

// A Grid is a titled table with footnotes. All its strings are plain text,
// which each format escapes.
type Grid struct {
	Title   string
	Columns []string
	Rows    [][]Cell // each as long as Columns
	Notes   []string // about the whole grid
}

// A Cell is one entry of a Grid. The zero Cell is empty.
type Cell struct {
	Text   string
	IsBest bool
	Notes  []string // footnotes; equal ones share a number

	value     float64
	isNumeric bool
}

// NewLabelCell returns a cell of text.
func NewLabelCell(text string) Cell { return Cell{Text: text} }

// NewNumberCell returns a cell that people see as text, and CSV and JSON as value,
// which is unknown if it is NaN.
func NewNumberCell(text string, value float64) Cell {
	return Cell{Text: text, value: value, isNumeric: true}
}

// Write renders g. CSV and JSON hold the rows alone: JSON as a list of objects
// whose keys are the column names.
func (g Grid) Write(w io.Writer, f Format) error {
	switch f {
	case CSV:
		return writeCSV(w, g.Columns, slices.Values(g.Rows))
	case JSON:
		return writeJSON(w, g.Columns, slices.Values(g.Rows))
	}
	_, err := io.WriteString(w, g.render(f))
	return err
}

// ListFootnotes returns the notes of g's cells in the order of their numbers, from
// 1, and a function that gives a cell's references to them, such as " [1,3]".
func (g Grid) ListFootnotes() (notes []string, references func(Cell) string) {
	numbers := make(map[string]string)
	for _, row := range g.Rows {
		for _, c := range row {
			for _, note := range c.Notes {
				if numbers[note] == "" {
					notes = append(notes, note)
					numbers[note] = strconv.Itoa(len(notes))
				}
			}
		}
	}
	return notes, func(c Cell) string {
		if len(c.Notes) == 0 {
			return ""
		}
		related := make([]string, len(c.Notes))
		for i, note := range c.Notes {
			related[i] = numbers[note]
		}
		return " [" + strings.Join(related, ",") + "]"
	}
}

// IsNumeric reports whether a column holds numbers, which align to the right.
func (g Grid) IsNumeric(column int) bool {
	return slices.ContainsFunc(g.Rows, func(row []Cell) bool { return row[column].isNumeric })
}

// render returns g as text or Markdown.
func (g Grid) render(format Format) string {
	escape, bestFormat, titleFormat, bullet, separator := EscapeUnprintable, "*%s", "%s\n", " ", ""
	if format == Markdown {
		escape, bestFormat, titleFormat, bullet, separator = escapeMarkdown, "**%s**", "### %s\n", "- ", "\n"
	}
	// go-pretty escapes the "|" in a cell itself.
	escapeCell := func(text string) string {
		if format == Markdown {
			return strings.ReplaceAll(escape(text), `\|`, "|")
		}
		return escape(text)
	}
	writer, style := pretty.NewWriter(), pretty.StyleDefault
	style.Format.Header, style.Options = text.FormatDefault, pretty.Options{SeparateHeader: true}
	writer.SetStyle(style)
	writer.SuppressTrailingSpaces()
	var header pretty.Row
	var configs []pretty.ColumnConfig
	for index, name := range g.Columns {
		if header = append(header, escapeCell(name)); g.IsNumeric(index) {
			configs = append(configs, pretty.ColumnConfig{Number: index + 1, Align: text.AlignRight, AlignHeader: text.AlignRight})
		}
	}
	writer.AppendHeader(header)
	writer.SetColumnConfigs(configs)
	footnotes, formatReferences := g.ListFootnotes()
	for _, row := range g.Rows {
		var cells pretty.Row
		for _, cell := range row {
			content := escapeCell(cell.Text)
			if cell.IsBest {
				content = fmt.Sprintf(bestFormat, content)
			}
			cells = append(cells, content+formatReferences(cell))
		}
		writer.AppendRow(cells)
	}

	var blocks, notes []string
	if g.Title != "" {
		blocks = append(blocks, fmt.Sprintf(titleFormat, escape(g.Title)))
	}
	if len(g.Columns) > 0 && format == Markdown {
		blocks = append(blocks, writer.RenderMarkdown()+"\n")
	} else if len(g.Columns) > 0 {
		blocks = append(blocks, writer.Render()+"\n")
	}
	for index, note := range footnotes {
		notes = append(notes, fmt.Sprintf("%s[%d] %s\n", bullet, index+1, escape(note)))
	}
	for _, note := range g.Notes {
		notes = append(notes, bullet+escape(note)+"\n")
	}
	if notes != nil {
		blocks = append(blocks, strings.Join(notes, ""))
	}
	return strings.Join(blocks, separator)
}
